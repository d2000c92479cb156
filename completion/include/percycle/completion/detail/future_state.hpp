// A future's shared state: a stack of dependents, which one CAS replaces with the result.
// docs/completion-internals.md has the diagram.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "percycle/completion/detail/owners.hpp"
#include "percycle/completion/detail/result.hpp"
#include "percycle/completion/executor.hpp"

namespace percycle::detail {

/// A job that waits for a future's result. It is given its `input` and run exactly once, unless it expires.
template <class T>
class dependent : public job {
 public:
  /// Takes the result, and returns `rest` with whatever must now run.
  PERCYCLE_INLINE job* receive(result<T> given, job* rest) noexcept {
    if (urgent_) [[unlikely]] {
      return step(rest);
    }
    std::construct_at(&input, std::move(given));  // over an empty one, which needs no destroying
    return before(rest);
  }

  /// Destroys this dependent if it is of no more use.
  virtual bool try_expire() noexcept { return false; }

  dependent* below() const noexcept { return static_cast<dependent*>(next); }

  result<T> input;

 protected:
  /// An urgent dependent runs ahead of the others, and gets no input.
  explicit dependent(bool urgent = false) noexcept : urgent_(urgent) {}
  dependent(dependent&&) noexcept = default;
  ~dependent() = default;

 private:
  bool urgent_;
};

/// How a dependent that has expired tells its input, which it does not own, that a sweep is worth while. A
/// state gets a number once it has many dependents. The note is only a hint, and another may replace it.
class sweep_notes {
 public:
  using number = std::uint32_t;  // 0 for none

  number issue() noexcept { return next_.fetch_add(2, std::memory_order_relaxed); }

  PERCYCLE_INLINE void leave_for(number input) noexcept {
    if (input != 0) [[unlikely]] {
      place_of(input).store(input, std::memory_order_relaxed);
    }
  }

  bool take(number own) noexcept {
    if (place_of(own).load(std::memory_order_relaxed) != own) return false;
    place_of(own).store(0, std::memory_order_relaxed);
    return true;
  }

 private:
  std::atomic<number>& place_of(number input) noexcept { return notes_[input / 2 % notes_.size()]; }

  std::atomic<number> next_ = 1;  // odd, so that it never comes to 0
  std::array<std::atomic<number>, 1024> notes_{};
};

namespace process {
PERCYCLE_EXPORT inline constinit sweep_notes sweeps_wanted;
}

/// Handles and producers own the state; its dependents do not. Every method is for an owner, on any thread.
/// One that returns a job list has put the dependents that must now run in front of `rest`.
template <class T>
class future_state : public pooled {
  // The word is one of:
  //   top of the stack, or 0   pending
  //   top | sealed             pending, and the last handle has left the state to the producer
  //   result | done            final
  static constexpr std::uintptr_t done = 1, sealed = 2;

 public:
  /// A produced state starts with a second owner, who must leave through `finish`.
  future_state(executor_ref inherited, bool produced) noexcept
      : default_executor(inherited), owners_(produced ? 2 : 1), produced_(produced) {}
  explicit future_state(result<T> ready) noexcept : word_(ready.disown() | done), owners_(1) {}
  virtual ~future_state() = default;

  /// None while pending.
  PERCYCLE_INLINE result_view<T> peek() const noexcept {
    const std::uintptr_t seen = word_.load(std::memory_order_acquire);  // the result is read next
    return result_view<T>((seen & done) != 0 ? seen - done : 0);
  }
  // Relaxed: only a hint, which `peek` or a CAS follows.
  PERCYCLE_INLINE bool is_done() const noexcept {
    return (word_.load(std::memory_order_relaxed) & done) != 0;
  }
  bool has_one_owner() const noexcept { return owners_.count() == 1; }

  bool has_dependents() const noexcept { return word_.load(std::memory_order_relaxed) != 0; }  // a hint

  /// The job that will complete it, if a reader may run that: a dependent might be waiting for the reader.
  virtual const job* producer() const noexcept { return nullptr; }

  future_state* retain() noexcept {
    owners_.add();
    return this;
  }

  /// If the last owner leaves a pending state, its dependents get a broken promise.
  [[nodiscard]] PERCYCLE_INLINE job* release(job* rest) noexcept {
    if (!owners_.leave()) return rest;
    const std::uintptr_t last = word_.load(std::memory_order_relaxed);  // ordered by the owners' leaving
    destroy();
    if ((last & done) == 0) return last == 0 ? rest : break_promise(top(last), rest);
    const result<T> dropped(last - done);
    return rest;
  }

  /// First wins. The state is not touched after the CAS, so a woken reader may destroy it at once.
  PERCYCLE_INLINE bool try_complete(result<T>& given, job*& rest) noexcept {
    result<T> for_dependents;
    std::uintptr_t seen = word_.load(std::memory_order_relaxed);
    do {
      if ((seen & (done | sealed)) != 0) return false;
      if (seen != 0 && !for_dependents) for_dependents = result<T>::share(given);
      // Releases the result, and acquires the dependents.
    } while (!word_.compare_exchange_weak(seen, given.word() | done, std::memory_order_acq_rel));
    given.disown();
    if (seen != 0) rest = deliver(top(seen), std::move(for_dependents), rest);
    return true;
  }

  /// The same, for anyone but the producer, who may then expire.
  PERCYCLE_INLINE bool try_preempt(result<T>& given, job*& rest) noexcept {
    const sweep_notes::number input = input_number_.load(std::memory_order_relaxed);
    if (!try_complete(given, rest)) return false;
    process::sweeps_wanted.leave_for(input);
    return true;
  }

  /// Notes which state the producer is about to wait for.
  template <class Input>
  [[nodiscard]] PERCYCLE_INLINE job* follow(future_state<Input>& input, job* rest) noexcept {
    input_number_.store(input.make_room(rest), std::memory_order_relaxed);
    return rest;
  }

  /// Comes before attaching a dependent that leaves a note when it expires, and gives the number for that.
  /// Such attachments pay for sweeps, so that the stack stays within about twice its live size.
  PERCYCLE_INLINE sweep_notes::number make_room(job*& rest) noexcept {
    if (is_time_to_sweep()) [[unlikely]] {
      rest = sweep_if_wanted(rest);
    }
    return number_.load(std::memory_order_relaxed);
  }

  /// Completes, unless someone else has, and releases. A `Self` that is final saves a virtual call.
  template <class Self = future_state>
  [[nodiscard]] PERCYCLE_INLINE job* finish(result<T> given, job* rest) noexcept {
    if (!has_one_owner() && try_complete(given, rest)) return release(rest);
    const std::uintptr_t seen = word_.load(std::memory_order_acquire);  // pairs with the sealing push
    if ((seen & done) != 0) return release(rest);
    // No handle is left to read the result or to race for it, so it goes straight to the dependents.
    delete static_cast<Self*>(this);
    return deliver(top(seen), std::move(given), rest);
  }

  [[nodiscard]] PERCYCLE_INLINE job* attach(dependent<T>& added, job* rest) noexcept {
    return push(added, added, 0) ? rest : deliver_late(added, added, rest);
  }

  /// Attaches the first dependent of a state that no other thread knows yet.
  void seed(dependent<T>& first) noexcept {
    word_.store(reinterpret_cast<std::uintptr_t>(first.before(nullptr)), std::memory_order_relaxed);
  }

  /// In the middle of a chain, the CAS that attaches also gives up the handle.
  template <class Output>
  [[nodiscard]] PERCYCLE_INLINE job* attach_and_release(dependent<T>& added, future_state<Output>& output,
                                                        job* rest) noexcept {
    // While the state is pending its producer is an owner, so the other one is the caller.
    if (produced_ && owners_.count() == 2 && push(added, added, sealed)) return rest;
    return release(attach(added, output.follow(*this, rest)));
  }

  /// For a dependent that expires without leaving a note.
  [[nodiscard]] PERCYCLE_INLINE job* attach_perishable(dependent<T>& added, job* rest) noexcept {
    if (is_time_to_sweep()) [[unlikely]] {
      rest = sweep(rest);
    }
    return attach(added, rest);
  }

  /// Unlinks expired dependents. The sweeper takes the whole stack, so no node is freed under another thread.
  [[nodiscard, gnu::noinline]] job* sweep(job* rest) noexcept {
    std::uintptr_t seen = word_.load(std::memory_order_relaxed);
    do {
      if ((seen & done) != 0) return rest;
    } while (!word_.compare_exchange_weak(seen, 0, std::memory_order_acquire));  // the nodes are read next

    dependent<T>* first = nullptr;
    dependent<T>* last = nullptr;
    std::uint32_t kept = 0;
    for (dependent<T>* below = top(seen); below != nullptr;) {
      dependent<T>* const node = std::exchange(below, below->below());
      if (node->try_expire()) continue;
      if (last != nullptr) last->next = node;
      if (first == nullptr) first = node;
      last = node;
      ++kept;
    }
    until_sweep_.store(kept + sweep_interval, std::memory_order_relaxed);
    return kept == 0 || push(*first, *last, 0) ? rest : deliver_late(*first, *last, rest);
  }

  /// Null stands for the common pool.
  const executor_ref default_executor;

 private:
  static constexpr std::uint32_t sweep_interval = 8;

  static dependent<T>* top(std::uintptr_t word) noexcept {
    return reinterpret_cast<dependent<T>*>(word & ~sealed);
  }

  // Relaxed, and not exact: a lost update only moves a sweep.
  PERCYCLE_INLINE bool is_time_to_sweep() noexcept {
    const std::uint32_t left = until_sweep_.load(std::memory_order_relaxed);
    if (left == 0) [[unlikely]] {
      return true;
    }
    until_sweep_.store(left - 1, std::memory_order_relaxed);
    return false;
  }

  [[gnu::noinline]] job* sweep_if_wanted(job* rest) noexcept {
    const sweep_notes::number own = number_.load(std::memory_order_relaxed);
    if (own == 0) number_.store(process::sweeps_wanted.issue(), std::memory_order_relaxed);
    return own != 0 && process::sweeps_wanted.take(own) ? sweep(rest) : rest;
  }

  /// A state without a producer is never part of a node, which saves it the virtual call.
  PERCYCLE_INLINE void destroy() noexcept {
    if (produced_) {
      delete this;
    } else {
      this->future_state::~future_state();
      deallocate(this, sizeof(future_state));
    }
  }

  /// False if the result came first.
  PERCYCLE_INLINE bool push(dependent<T>& first, dependent<T>& last, std::uintptr_t flag) noexcept {
    const std::uintptr_t pushed = reinterpret_cast<std::uintptr_t>(&first) | flag;
    std::uintptr_t seen = word_.load(std::memory_order_relaxed);
    do {
      if ((seen & done) != 0) return false;
      last.next = top(seen);
    } while (!word_.compare_exchange_weak(seen, pushed, std::memory_order_release));  // publishes the nodes
    return true;
  }

  [[gnu::noinline]] job* deliver_late(dependent<T>& first, dependent<T>& last, job* rest) noexcept {
    last.next = nullptr;
    return deliver(&first, result<T>::share(peek()), rest);
  }

  /// Reverses the stack onto the list, so dependents run in the order in which they were attached.
  PERCYCLE_INLINE static job* deliver(dependent<T>* stack, result<T> given, job* rest) noexcept {
    if (stack == nullptr) return rest;
    while (dependent<T>* const below = stack->below()) {
      rest = std::exchange(stack, below)->receive(result<T>::share(given), rest);
    }
    return stack->receive(std::move(given), rest);
  }

  [[gnu::noinline]] static job* break_promise(dependent<T>* stack, job* rest) noexcept {
    return deliver(stack, result<T>::make(failure(errc::broken_promise)), rest);
  }

  atomic<std::uintptr_t> word_{0};
  owners owners_;
  atomic<std::uint32_t> until_sweep_{sweep_interval};
  const bool produced_ = false;
  atomic<sweep_notes::number> number_{0};
  atomic<sweep_notes::number> input_number_{0};
};

}  // namespace percycle::detail
