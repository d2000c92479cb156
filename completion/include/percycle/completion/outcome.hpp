// A finished result: a value or a failure. Sources, tasks and futures all store this.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>
#include <variant>

#include "percycle/completion/failure.hpp"

namespace percycle {

/// What stands for a void result where an object is needed.
using unit = std::monostate;

template <class T>
using stored = std::conditional_t<std::is_void_v<T>, unit, T>;

template <class T>
class outcome {
  static_assert(!std::is_reference_v<T>, "use a pointer or std::reference_wrapper");
  static_assert(alignof(stored<T>) <= 4096, "the pool aligns to a page at most");
  using value_type = stored<T>;

 public:
  /// Constructs the value. If that throws, the exception is the outcome.
  template <class... Args>
    requires std::constructible_from<value_type, Args...>
  explicit outcome(std::in_place_t /*tag*/, Args&&... args) noexcept {
    detail::attempt([&] { std::construct_at(std::addressof(value_), std::forward<Args>(args)...); },
                    [this](percycle::failure thrown) {
                      std::construct_at(&failure_, std::move(thrown));
                      has_value_ = false;
                    });
  }
  template <std::convertible_to<percycle::failure> Cause>
  outcome(Cause&& cause) noexcept  // NOLINT(bugprone-forwarding-reference-overload): no outcome is a Cause
      : failure_(std::forward<Cause>(cause)), has_value_(false) {}

  outcome(outcome&& other) noexcept(std::is_nothrow_move_constructible_v<value_type>)
      : has_value_(other.has_value_) {
    if (has_value_) {
      std::construct_at(std::addressof(value_), std::move(other.value_));
    } else {
      std::construct_at(&failure_, std::move(other.failure_));
    }
  }
  outcome& operator=(outcome&&) = delete;
  PERCYCLE_INLINE ~outcome() {
    has_value_ ? std::destroy_at(std::addressof(value_)) : std::destroy_at(&failure_);
  }

  bool has_value() const noexcept { return has_value_; }
  percycle::status status() const noexcept { return has_value_ ? status::value : failure_.status(); }
  /// Zero unless the status is `error`.
  std::error_code error() const noexcept { return has_value_ ? std::error_code() : failure_.error(); }

  /// The value, or a throw of the failure.
  PERCYCLE_INLINE const value_type& value() const& {
    if (!has_value_) failure_.raise();
    return value_;
  }
  PERCYCLE_INLINE value_type&& value() && {
    if (!has_value_) [[unlikely]] {
      failure_.raise();
    }
    return std::move(value_);
  }

  /// The failure, or null if there is a value.
  const percycle::failure* failure() const noexcept { return has_value_ ? nullptr : &failure_; }

 private:
  union {
    value_type value_;
    percycle::failure failure_;
  };
  bool has_value_ = true;
};

}  // namespace percycle
