// The seam between google_benchmark.cpp, which is compiled against one version of that library and perhaps
// inside a user's program, and the agent, which knows none. Only plain data crosses it.
#pragma once

#include <cstdint>

namespace percycle::probe {

/// Finds one scenario again in another process of the same program.
struct Address {
  const char* family;
  int occurrence;  // among the families of that name
  int index;       // among the family's argument and thread combinations
};

struct Listing {
  const char* name;
  Address address;
  int threads;
  std::int64_t fixed_iterations;  // 0 unless the author set them
  double min_seconds;
  double warm_up_seconds;
  int repetitions;
  bool manual_time;
  bool real_time;
  int unit;                // a benchmark::TimeUnit, or -1 unless the author set it
  const char* complexity;  // "" unless a fit was asked for
};

struct Counter {
  const char* name;
  double value;
  bool rate;
  bool inverted;
  bool binary;
};

struct Report {
  std::int64_t iterations;  // of all threads
  double real_seconds;
  double cpu_seconds;
  const char* label;
  enum class End : std::uint8_t { completed, skipped, error } end;
  const char* message;
  double complexity_n;
  double complexity_term;  // the author's own function of n, if there is one
};

/// The library's clocks run from just before `started` to just after `finished`. Whatever takes time belongs
/// in `arriving` and `left`.
enum class LoopEvent : std::uint8_t { arriving, started, finished, left, misplaced_pause };

class Suite {
 public:
  virtual void list() = 0;
  /// In place of any earlier selection.
  virtual bool select(const Address& address) = 0;
  virtual void run(std::int64_t iterations) = 0;

 protected:
  ~Suite() = default;
};

class Agent {
 public:
  /// Obeys the harness until it hangs up, or asks for the program's next batch of benchmarks. The suite
  /// answers through the other methods.
  virtual void serve(Suite& suite) noexcept = 0;
  virtual void on_listing(const Listing& listing) = 0;
  virtual void on_loop(LoopEvent event, int thread_index) = 0;
  virtual void on_pause() = 0;
  virtual void on_resume() = 0;
  virtual void on_counter(const Counter& counter) = 0;
  virtual void on_report(const Report& report) = 0;

 protected:
  ~Agent() = default;
};

/// An `Agent* ()` that the preloaded agent exports.
inline constexpr const char* agent_symbol = "percycle_agent_3";

/// Stands in every program that links percycle::hooks.
#define PERCYCLE_ANY_HOOKS_MARK "percycle::hooks is linked in"
#define PERCYCLE_HOOKS_MARK PERCYCLE_ANY_HOOKS_MARK ", seam 3"

}  // namespace percycle::probe
