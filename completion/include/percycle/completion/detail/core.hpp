// The whole state of a one-shot completion. docs/completion-internals.md has the diagram.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/atomic.hpp"
#include "percycle/completion/detail/owners.hpp"
#include "percycle/completion/detail/pool.hpp"
#include "percycle/completion/detail/pooled.hpp"
#include "percycle/completion/job.hpp"
#include "percycle/completion/outcome.hpp"

namespace percycle {

/// Whether the handles of one source may be on different threads.
enum class threading { concurrent, local };

namespace detail {

/// A 60-bit version over four flags. Each flag is set at most once in a version.
///   claimed    a shared completer has won, and is writing the outcome
///   done       the outcome is written
///   waiting    the continuation is written; the waiter does nothing more until it runs
///   abandoned  the waiter is gone, so the completer cleans up
/// Version 0 marks a core that is embedded in a task_node, and is never shared. There, `claimed` alone
/// marks a join that has not started.
template <threading Mode>
class state_word {
 public:
  static constexpr std::uint64_t claimed = 1, done = 2, waiting = 4, abandoned = 8, flags = 15;
  static_assert(first_version == flags + 1);

  explicit state_word(atomic<std::uint64_t>& word) noexcept : word_(word) {}

  // Relaxed: only the caller's side can end this version.
  std::uint64_t version() const noexcept { return word_.load(std::memory_order_relaxed) & ~flags; }

  // Acquire: the outcome or the continuation is read next.
  PERCYCLE_INLINE std::uint64_t look() const noexcept { return word_.load(std::memory_order_acquire); }
  PERCYCLE_INLINE bool is_done() const noexcept { return (look() & done) != 0; }

  /// Any thread, at any time. Relaxed: false is final, and true is only a hint.
  bool is_open(std::uint64_t version) const noexcept {
    return opens(word_.load(std::memory_order_relaxed), version);
  }

  /// Any thread, at any time. Checks the version and wins the right to complete, in one step. Returns the new
  /// word, or 0 to a loser.
  PERCYCLE_INLINE std::uint64_t claim(std::uint64_t version) noexcept {
    std::uint64_t seen = word_.load(std::memory_order_relaxed);
    while (opens(seen, version)) {
      // Acquire: the winner may read the continuation. A claim itself publishes nothing.
      if constexpr (Mode == threading::local) {
        word_.store(seen | claimed, std::memory_order_relaxed);
        return seen | claimed;
      } else if (word_.compare_exchange_weak(seen, seen | claimed, std::memory_order_acquire)) {
        return seen | claimed;
      }
    }
    return 0;
  }

  /// The only or the winning completer, with the word from `look` or `claim`. Returns the flags from before.
  PERCYCLE_INLINE std::uint64_t publish(std::uint64_t seen) noexcept {
    if ((seen & (waiting | abandoned)) == 0) [[likely]] {
      return set(done);
    }
    // The waiter has made its last move, so there is no race to settle, and this thread goes on to read.
    word_.store(seen | done, std::memory_order_relaxed);
    return seen;
  }

  // Relaxed: no other thread knows a join before it starts.
  PERCYCLE_INLINE bool is_unstarted() const noexcept {
    return word_.load(std::memory_order_relaxed) == claimed;
  }
  void set_unshared(std::uint64_t only) noexcept { word_.store(only, std::memory_order_relaxed); }
  void publish_unshared() noexcept { word_.store(version() | done, std::memory_order_relaxed); }

  /// Returns the flags from before, so whoever comes second knows it.
  std::uint64_t set(std::uint64_t flag) noexcept {
    if constexpr (Mode == threading::local) {
      const std::uint64_t seen = word_.load(std::memory_order_relaxed);
      word_.store(seen | flag, std::memory_order_relaxed);
      return seen;
    } else {
      // Releases this side's outcome or continuation, and acquires the other side's.
      return word_.fetch_add(flag, std::memory_order_acq_rel);
    }
  }

  /// Makes every handle to `version` stale. Relaxed: a claim fails on the old word and on the new one.
  void retire(std::uint64_t version) noexcept { word_.store(version + flags + 1, std::memory_order_relaxed); }

 private:
  static bool opens(std::uint64_t word, std::uint64_t version) noexcept {
    return (word & ~(waiting | abandoned)) == version;
  }

  atomic<std::uint64_t>& word_;
};

/// A pooled node that completes one task, and goes once the result is read.
class producer : public pooled {
 public:
  enum class can_give_up : bool { no, yes };

  void retain() noexcept { owners_.add(); }
  PERCYCLE_INLINE void release() noexcept {
    if (owners_.leave()) delete this;
  }

  /// Nobody wants the result any more. A node that does nothing but wait cancels its task, now or soon. This
  /// is called once at most, and may race with the completion.
  [[nodiscard]] virtual job* give_up(job* rest) noexcept { return rest; }

  /// Starts a join. Returns the task's continuation if it has one, and the join has ended at once.
  [[nodiscard]] virtual job* start() noexcept { return nullptr; }

  producer* rival = nullptr;  // in a when_any
  const can_give_up gives_up;

 protected:
  explicit producer(can_give_up can) noexcept : gives_up(can) {}
  virtual ~producer() = default;

 private:
  owners owners_{1};
};

template <class T, threading Mode = threading::concurrent>
class task_node;

/// A pooled core is never constructed or destroyed: its word outlives every use, for stale handles to see.
template <class T, threading Mode = threading::concurrent>
class core {
  using word = state_word<Mode>;

 public:
  static constexpr size_class slot_size() { return size_class::of_slot(sizeof(core)); }
  PERCYCLE_INLINE static core* rent_slot() { return static_cast<core*>(rent(slot_size())); }

  word state() noexcept { return word(word_); }
  outcome<T>& result() noexcept { return result_; }

  // The completer's side: write, then publish.

  template <class... Args>
  PERCYCLE_INLINE void write(Args&&... args) noexcept {
    std::construct_at(&result_, std::forward<Args>(args)...);
  }

  /// Returns `rest`, behind the continuation if there is one. The core may be gone afterwards.
  [[nodiscard]] PERCYCLE_INLINE job* publish(job* rest) noexcept { return publish(state().look(), rest); }
  [[nodiscard]] PERCYCLE_INLINE job* publish(std::uint64_t seen, job* rest) noexcept {
    const std::uint64_t before = state().publish(seen);
    if ((before & (word::waiting | word::abandoned)) == 0) [[likely]] {
      return rest;
    }
    if ((before & word::abandoned) == 0) return continuation_->before(rest);
    discard();
    return rest;
  }

  /// For a core that no other thread knows yet.
  PERCYCLE_INLINE void publish_unshared() noexcept { state().publish_unshared(); }

  // The waiter's side.

  PERCYCLE_INLINE bool is_ready() noexcept {
    return state().is_done() || (state().is_unstarted() && ends_at_start());
  }

  /// False if the outcome came first; the continuation will then not be run.
  PERCYCLE_INLINE bool attach(job& continuation) noexcept {
    continuation_ = &continuation;
    if (state().is_unstarted()) {
      state().set_unshared(word::waiting);
      return host()->start() == nullptr;
    }
    return (state().set(word::waiting) & word::done) == 0;
  }

  producer* producer_that_can_give_up() noexcept {
    return state().version() == 0 && host()->gives_up == producer::can_give_up::yes ? host() : nullptr;
  }

  [[gnu::noinline]] void abandon() noexcept {
    producer* const pending = is_ready() ? nullptr : producer_that_can_give_up();
    if (pending != nullptr) static_cast<void>(pending->give_up(nullptr));  // the waiter is going
    if (state().is_done() || (state().set(word::abandoned) & word::done) != 0) discard();
  }

  /// Ends this use of a core that has been written.
  PERCYCLE_INLINE void recycle() noexcept {
    std::destroy_at(&result_);
    const std::uint64_t version = state().version();
    if (version == 0) return release_host();
    state().retire(version);
    give_back(this, slot_size());
  }

 protected:
  core() noexcept : word_(0) {}
  ~core() {}

 private:
  [[gnu::noinline]] void discard() noexcept {
    if (const failure* unread = result_.failure()) report_unread(*unread);
    recycle();
  }

  [[gnu::noinline]] bool ends_at_start() noexcept {
    state().set_unshared(0);
    static_cast<void>(host()->start());
    return state().is_done();
  }

  producer* host() noexcept { return static_cast<task_node<T, Mode>*>(this); }
  [[gnu::noinline]] void release_host() noexcept { host()->release(); }

  atomic<std::uint64_t> word_;
  job* continuation_ = nullptr;
  union {
    outcome<T> result_;
  };
};

template <class T, threading Mode>
class task_node : public producer, public core<T, Mode> {
 public:
  template <class... Args>
  [[nodiscard]] job* finish(job* rest, Args&&... args) noexcept {
    this->write(std::forward<Args>(args)...);
    return this->publish(rest);
  }

 protected:
  explicit task_node(can_give_up can = can_give_up::no) noexcept : producer(can) {}
};

}  // namespace detail
}  // namespace percycle
