// The producing side of a one-shot completion.
#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <system_error>
#include <utility>

#include "percycle/completion/detail/core.hpp"
#include "percycle/completion/task.hpp"

namespace percycle {

namespace detail {

/// Claims the core if it has been shared, writes the outcome, and runs the continuation.
template <class Core, class... Args>
PERCYCLE_INLINE inline bool settle(Core* core, std::uint64_t shared_version, Args&&... args) noexcept {
  const std::uint64_t seen = shared_version == 0 ? core->state().look() : core->state().claim(shared_version);
  if (shared_version != 0 && seen == 0) return false;
  core->write(std::forward<Args>(args)...);
  run_nested(core->publish(seen, nullptr));
  return true;
}

/// The ways to complete, over `Handle::complete`. The first call through any handle of a source returns true
/// and runs the continuation, if there is one. Every other returns false.
template <class Handle, class T>
class completing {
 public:
  /// Constructs the value in place; a loser leaves its arguments alone. If the constructor throws, the call
  /// has still won, and the exception is the outcome.
  template <class... Args>
    requires std::constructible_from<stored<T>, Args...>
  PERCYCLE_INLINE bool try_set_result(Args&&... args) const noexcept {
    return self().complete(std::in_place, std::forward<Args>(args)...);
  }
  PERCYCLE_INLINE bool try_set_exception(std::exception_ptr exception) const noexcept {
    return self().complete(std::move(exception));
  }
  PERCYCLE_INLINE bool try_set_error(std::error_code error) const noexcept { return self().complete(error); }
  PERCYCLE_INLINE bool try_set_canceled() const noexcept { return self().complete(failure::cancellation()); }
  PERCYCLE_INLINE bool try_set_failure(failure failed) const noexcept {
    return self().complete(std::move(failed));
  }

 private:
  friend Handle;
  completing() = default;
  const Handle& self() const noexcept { return static_cast<const Handle&>(*this); }
};

}  // namespace detail

/// A handle that may be copied freely and used from any threads at once. It owns nothing, and once the source
/// has been completed it is harmless for ever.
template <class T = void, threading Mode = threading::concurrent>
class completer : public detail::completing<completer<T, Mode>, T> {
 public:
  completer() = default;
  completer(detail::core<T, Mode>* state, std::uint64_t version) noexcept : core_(state), version_(version) {}

 private:
  friend detail::completing<completer, T>;

  template <class... Args>
  PERCYCLE_INLINE bool complete(Args&&... args) const noexcept {
    return version_ != 0 && detail::settle(core_, version_, std::forward<Args>(args)...);
  }

  detail::core<T, Mode>* core_ = nullptr;
  std::uint64_t version_ = 0;
};

/// The owner of the duty to complete: dropping it first fails the task with errc::broken_promise. Until
/// `share()` is called it belongs to one thread at a time, which lets it skip the claim. From then on, any
/// threads may race to complete it, through itself or its completers.
template <class T = void, threading Mode = threading::concurrent>
class source : public detail::completing<source<T, Mode>, T> {
  using core = detail::core<T, Mode>;

 public:
  source() = default;
  explicit source(core* state) noexcept : core_(state) {}
  source(source&& other) noexcept
      : core_(std::exchange(other.core_, nullptr)), shared_version_(other.shared_version_) {}
  source& operator=(source&& other) noexcept {
    source old(std::move(other));
    std::swap(core_, old.core_);
    std::swap(shared_version_, old.shared_version_);
    return *this;
  }
  PERCYCLE_INLINE ~source() {
    // Tested here, so that the usual case of a source that has lost a race needs no call.
    if (__builtin_expect(core_ != nullptr, 0) &&
        (shared_version_ == 0 || core_->state().is_open(shared_version_))) {
      break_promise(core_, shared_version_);
    }
  }

  completer<T, Mode> share() noexcept {
    if (core_ == nullptr) return {};
    if (shared_version_ == 0) shared_version_ = core_->state().version();
    return {core_, shared_version_};
  }

 private:
  friend detail::completing<source, T>;

  template <class... Args>
  PERCYCLE_INLINE bool complete(Args&&... args) const noexcept {
    core* const state = core_;
    if (state == nullptr) return false;
    if (shared_version_ == 0) [[likely]] {
      core_ = nullptr;
    }
    return detail::settle(state, shared_version_, std::forward<Args>(args)...);
  }

  [[gnu::noinline]] static void break_promise(core* state, std::uint64_t shared_version) noexcept {
    detail::settle(state, shared_version, failure(errc::broken_promise));
  }

  mutable core* core_ = nullptr;
  std::uint64_t shared_version_ = 0;  // 0 until shared
};

template <class T = void>
using local_source = source<T, threading::local>;
template <class T = void>
using local_completer = completer<T, threading::local>;

template <class T, threading Mode = threading::concurrent>
struct source_and_task {
  percycle::source<T, Mode> source;
  percycle::task<T, Mode> task;
};

/// Rents a slot from the pool: `auto [source, task] = make_source<int>();`
template <class T = void, threading Mode = threading::concurrent>
[[nodiscard]] PERCYCLE_INLINE inline source_and_task<T, Mode> make_source() {
  auto* state = detail::core<T, Mode>::rent_slot();
  return {source<T, Mode>(state), task<T, Mode>(state)};
}

template <class T = void>
[[nodiscard]] PERCYCLE_INLINE inline source_and_task<T, threading::local> make_local_source() {
  return make_source<T, threading::local>();
}

}  // namespace percycle
