// Behind percycle::count_allocations: steers the counting allocator that the test program links.
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <span>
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
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments);
}

/// Each stack once, with its bytes and allocations. A count inside another adds its own after those so far.
class Stacks {
 public:
  std::size_t size() const { return used_; }
  const std::uintptr_t* data() const { return words_.data(); }

  void clear() { used_ = taken_ = largest_ = 0; }
  void begin_at(std::size_t word) { first_ = word; }

  void add(std::size_t bytes) {
    // A stack takes microseconds. After many, only a block that is larger than any before is worth that.
    constexpr std::size_t most_taken = 100'000;
    if (++taken_ > most_taken && bytes <= largest_) return;
    std::array<std::uintptr_t, 64> addresses{};
    const auto depth =
        static_cast<std::size_t>(backtrace(reinterpret_cast<void**>(addresses.data()), addresses.size()));
    const std::span stack(addresses.data(), depth);

    const std::lock_guard lock(mutex_);
    largest_ = std::max<std::size_t>(largest_, bytes);
    std::size_t at = first_;
    while (at < used_ && !std::ranges::equal(stack, std::span(&words_[at + 3], words_[at + 2])))
      at += 3 + words_[at + 2];
    if (at + 3 + depth > words_.size()) return;
    if (at == used_) {
      words_[at] = words_[at + 1] = 0;
      words_[at + 2] = depth;
      std::ranges::copy(stack, &words_[at + 3]);
      used_ += 3 + depth;
    }
    words_[at] += bytes;
    ++words_[at + 1];
  }

 private:
  std::mutex mutex_;
  std::atomic<std::size_t> first_ = 0;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<std::size_t> taken_ = 0;
  std::atomic<std::size_t> largest_ = 0;
  std::array<std::uintptr_t, 1U << 16U> words_{};
};

constinit Stacks stacks;

/// One call of count_allocations. One that is made inside another hands its totals on to that.
class Count {
 public:
  Count() : outer_(std::exchange(innermost_, this)) {
    if (outer_ != nullptr) outer_->collect();
    if (outer_ == nullptr) percycle_counter.take_totals(), stacks.clear();
    stacks.begin_at(first_word_ = stacks.size());
    percycle_counter.report_counted([](void*, std::size_t bytes) { stacks.add(bytes); });
    percycle_counter.set_role(Role::running);
  }
  Count(const Count&) = delete;

  ~Count() {
    innermost_ = outer_;
    if (outer_ != nullptr) {
      collect();
      outer_->add(totals_);
      stacks.begin_at(outer_->first_word_);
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
  percycle_counter.set_role(Role::testing);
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
         "allocates unseen";
}

extern "C" [[gnu::visibility("default")]] void* percycle_allocate_1(std::size_t bytes) {
  void* const block = percycle_counter.allocate_unseen(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

extern "C" [[gnu::visibility("default")]] void percycle_free_1(void* block) {
  percycle_counter.free_unseen(block);
}

}  // namespace percycle::detail
