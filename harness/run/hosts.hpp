// A host is one start of a program, which waits in RunSpecifiedBenchmarks. Its workers are forks of it.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>

#include "run/worker.hpp"

namespace percycle::harness {

struct Host {
  /// A process that workers come from.
  struct Source {
    std::unique_ptr<Worker> worker;  // null while a worker that is no fork has it
    bool forkable = false;
    std::set<std::size_t> has_run = {};  // the targets whose calls it has been through
    double cpu_seconds = 0;              // when it was put here
    bool stopped = false;
  };

  Source original;
  /// A descendant that has paid a lazy load. The original stays, since its end may remove what both use.
  Source primed;
  double start_seconds = 0;
  double load_seconds = 0;
  bool claims_from_start = false;
  bool tried = false;  // a worker has shown whether its scenario loads anything
};

/// The hosts that are alive. Each is used by one thread at a time.
class Hosts {
  struct Entry {
    Host host;
    bool held = false;
    int users = 0;
    std::uint64_t last_use = 0;
  };

 public:
  struct Key {
    const Binary* binary;
    const allocators::Backend* backend;
    reports::Instrument instrument;
    int batch;
    int number;
    auto operator<=>(const Key&) const = default;
  };

  /// Keeps a host alive, and while it is held, keeps other threads off it.
  class Handle {
   public:
    Handle(Hosts& hosts, const Key& key);
    Handle(const Handle&) = delete;
    ~Handle();

    Host& hold();
    void release();

   private:
    Hosts& hosts_;
    Entry* entry_;
    bool holding_ = false;
  };

  explicit Hosts(std::size_t most) : most_(most) {}
  Hosts(const Hosts&) = delete;
  ~Hosts() { end_all(); }

  bool is_held(const Key& key);

  /// Each of these ends only hosts that nobody is using.
  void end_those_with_claims();
  void end_all();
  /// Those from `first_number` on that were not used since the last such call.
  void end_unused(int first_number);

  /// An idle host whose threads still use a CPU would disturb the others' times.
  void stop_restless_ones();

  /// Puts a worker into a source, or takes it out, running.
  static void park(Host::Source& source, std::unique_ptr<Worker> worker);
  static std::unique_ptr<Worker> take(Host::Source& source);

 private:
  template <class Condition>
  void end_if(Condition condition);

  std::size_t most_;
  std::mutex mutex_;
  std::mutex ending_;
  std::condition_variable released_;
  std::map<Key, Entry> entries_;
  std::uint64_t uses_ = 0;
  std::uint64_t uses_before_round_ = 0;
};

}  // namespace percycle::harness
