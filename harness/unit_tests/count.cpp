// Behind percycle::count_allocations: steers the counting allocator that the test program links.
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "allocators/backends.hpp"
#include "allocators/counter.hpp"
#include "percycle/counter.hpp"

namespace percycle::allocators {
extern "C" const Counter percycle_counter;
}

namespace percycle::detail {
namespace {

using allocators::percycle_counter;
using allocators::Role;

std::string library_of(const void* address) {
  Dl_info library{};
  return dladdr(address, &library) != 0 ? library.dli_fname : "";
}

// The loader gives malloc to the first library that has one. If that is an allocator which was preloaded or
// linked ahead of the counter, the program starts again with the counter in front of it.
[[gnu::constructor]] void put_counter_first(int /*count*/, char** arguments) {
  constexpr const char* own_preload = "PERCYCLE_COUNTER_PRELOAD";
  if (const char* theirs = std::getenv(own_preload)) {
    *theirs != '\0' ? setenv("LD_PRELOAD", theirs, 1) : unsetenv("LD_PRELOAD");
    unsetenv(own_preload);
    return;
  }
  const std::string provider = library_of(dlsym(RTLD_DEFAULT, "malloc"));
  const std::string_view name = std::string_view(provider).substr(provider.rfind('/') + 1);
  const auto provides = [&](const allocators::Backend& backend) {
    return name.starts_with(backend.file_prefix);
  };
  if (std::ranges::none_of(allocators::backends, provides)) return;
  const char* const given = std::getenv("LD_PRELOAD");
  const std::string theirs = given != nullptr ? given : "";
  // By its descriptor, because LD_PRELOAD cannot hold a path with a space.
  const int counter = open(library_of(&percycle_counter).c_str(), O_RDONLY);
  setenv(own_preload, theirs.c_str(), 1);
  setenv("LD_PRELOAD", ("/proc/self/fd/" + std::to_string(counter) + ':' + theirs).c_str(), 1);
  execv("/proc/self/exe", arguments);
}

/// The stacks of the first allocations. A test that fails on more than these has no use for the rest.
class Stacks {
 public:
  std::size_t size() const { return used_; }
  const std::uintptr_t* data() const { return words_.data(); }
  void clear() { used_ = 0; }

  void add(std::size_t bytes) {
    std::array<void*, 64> addresses{};
    if (used_ + 2 + addresses.size() > words_.size()) return;
    const auto depth = static_cast<std::size_t>(backtrace(addresses.data(), addresses.size()));
    const std::lock_guard lock(mutex_);
    if (used_ + 2 + depth > words_.size()) return;
    std::uintptr_t* const place = &words_[used_];
    place[0] = bytes;
    place[1] = depth;
    for (std::size_t i = 0; i < depth; ++i) place[2 + i] = reinterpret_cast<std::uintptr_t>(addresses[i]);
    used_ += 2 + depth;
  }

 private:
  std::mutex mutex_;
  std::atomic<std::size_t> used_ = 0;
  std::array<std::uintptr_t, 1U << 16U> words_{};
};

constinit Stacks stacks;

/// One call of count_allocations. One that is made inside another hands its totals on to that.
class Count {
 public:
  Count() : outer_(std::exchange(innermost_, this)) {
    if (outer_ != nullptr) outer_->collect();
    if (outer_ == nullptr) percycle_counter.take_totals(), stacks.clear();
    first_word_ = stacks.size();
    percycle_counter.report_counted([](void*, std::size_t bytes) { stacks.add(bytes); });
    percycle_counter.set_role(Role::running);
  }
  Count(const Count&) = delete;

  ~Count() {
    innermost_ = outer_;
    if (outer_ != nullptr) {
      collect();
      outer_->add(totals_);
    } else {
      percycle_counter.set_role(Role::other);
      percycle_counter.report_counted(nullptr);
    }
  }

  static bool is_nested() { return innermost_ != nullptr; }
  bool was_bypassed() const { return totals_.bypassed; }

  recorded_totals totals() {
    collect();
    return {totals_.allocations,         totals_.bytes,
            totals_.peak_live,           totals_.net_live,
            stacks.data() + first_word_, stacks.size() - first_word_};
  }

 private:
  void collect() { add(percycle_counter.take_totals()); }

  void add(const allocators::Totals& later) {
    totals_.allocations += later.allocations;
    totals_.bytes += later.bytes;
    totals_.peak_live = std::max(totals_.peak_live, totals_.net_live + later.peak_live);
    totals_.net_live += later.net_live;
    totals_.bypassed = later.bypassed;
  }

  static inline thread_local Count* innermost_ = nullptr;
  Count* outer_;
  allocators::Totals totals_;
  std::size_t first_word_ = 0;
};

std::string self_check() {
  void* unwinder_is_loaded = nullptr;
  backtrace(&unwinder_is_loaded, 1);
  const char* const route = percycle_counter.self_test();
  percycle_counter.set_role(Role::other);
  if (route == nullptr) return "";
  return std::string("percycle cannot count allocations: this program's ") + route +
         " does not pass through the counter, as under a sanitizer or valgrind, or with an allocator that is "
         "linked statically";
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* percycle_count_1(void (*work)(void*), void* argument,
                                                                       recorded_totals* totals) {
  static constinit std::mutex one_at_a_time;
  std::unique_lock lock(one_at_a_time, std::defer_lock);
  if (!Count::is_nested() && !lock.try_lock())
    return "percycle cannot count allocations on two threads at once, since each count takes in all threads";
  static const std::string fault = self_check();
  if (!fault.empty()) return fault.c_str();

  Count count;
  work(argument);
  *totals = count.totals();
  if (!count.was_bypassed()) return nullptr;
  return "percycle cannot count allocations: a library that was loaded with RTLD_DEEPBIND or dlmopen "
         "allocates "
         "unseen";
}

}  // namespace percycle::detail
