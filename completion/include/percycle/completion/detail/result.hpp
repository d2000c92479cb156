// A future's outcome, boxed so that one CAS can publish it and any number of dependents can hold it.
#pragma once

#include <cstdint>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/owners.hpp"
#include "percycle/completion/detail/pooled.hpp"
#include "percycle/completion/outcome.hpp"

namespace percycle::detail {

/// std::is_copy_constructible says yes to a container of move-only elements, such as all_of makes.
template <class T>
inline constexpr bool copyable = std::is_copy_constructible_v<T>;
template <class T>
  requires(!std::is_same_v<typename T::allocator_type::value_type, T>)
inline constexpr bool copyable<T> = std::is_copy_constructible_v<T> && copyable<typename T::value_type>;
template <class... T>
inline constexpr bool copyable<std::tuple<T...>> = (copyable<T> && ...);
template <class A, class B>
inline constexpr bool copyable<std::pair<A, B>> = copyable<A> && copyable<B>;

template <class T>
class result {
  using value_type = stored<T>;

  struct box : pooled {
    template <class... Args>
    explicit box(Args&&... args) noexcept : content(std::forward<Args>(args)...) {}
    outcome<T> content;
    owners holders{1};
    atomic<bool> taken{false};
  };

 public:
  result() = default;
  result(result&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  result& operator=(result&& other) noexcept {
    result old(std::move(other));
    std::swap(box_, old.box_);
    return *this;
  }
  [[gnu::always_inline]] ~result() {
    if (box_ != nullptr) drop(address());
  }

  template <class... Args>
  [[gnu::always_inline]] static result make(Args&&... args) {
    return result(new box(std::forward<Args>(args)...));
  }

  /// The result of calling `work`. What it throws is passed on.
  template <class Work>
  static result of(Work&& work) {
    if constexpr (std::is_void_v<T>) {
      std::forward<Work>(work)();
      return make(std::in_place);
    } else {
      return make(std::in_place, std::forward<Work>(work)());
    }
  }

  explicit operator bool() const noexcept { return box_ != nullptr; }
  const outcome<T>& operator*() const noexcept { return box_->content; }
  const outcome<T>* operator->() const noexcept { return &box_->content; }

  result share() const { return share(address()); }
  value_type take() const { return take(address(), true); }

  // A future's state word holds a result as a bare address.

  std::uintptr_t address() const noexcept { return reinterpret_cast<std::uintptr_t>(box_); }
  void disown() noexcept { box_ = nullptr; }
  static const outcome<T>& view(std::uintptr_t address) noexcept { return at(address)->content; }

  [[gnu::always_inline]] static void drop(std::uintptr_t address) noexcept {
    if (at(address)->holders.leave()) delete at(address);
  }

  /// Copying a small plain value is cheaper than counting its holders with locked instructions.
  static result share(std::uintptr_t address) {
    box* const shared = at(address);
    if constexpr (std::is_trivially_copyable_v<value_type> && copyable<value_type> &&
                  sizeof(value_type) <= 64) {
      if (shared->content.has_value()) return make(std::in_place, shared->content.value());
    }
    shared->holders.add();
    return result(shared);
  }

  /// The value as the caller's own: moved if nobody else can see it, and else copied. A value that cannot be
  /// copied is moved out to the first who asks.
  static value_type take(std::uintptr_t address, bool holder_is_done) {
    box* const shared = at(address);
    const value_type& value = shared->content.value();
    if constexpr (copyable<value_type>) {
      if (std::is_trivially_copyable_v<value_type> || !holder_is_done || shared->holders.count() > 1) {
        return value;
      }
    } else if (shared->taken.exchange(true, std::memory_order_relaxed)) {  // it guards no data
      misuse(errc::second_read);
    }
    return std::move(shared->content).value();
  }

 private:
  explicit result(box* made) noexcept : box_(made) {}
  static box* at(std::uintptr_t address) noexcept { return reinterpret_cast<box*>(address); }

  box* box_ = nullptr;
};

/// Calls a user's function in the way that it asks for: with a view of the values, owning them, or without.
template <class F, class... T>
auto call_with_values(F& function, const result<T>&... inputs) {
  if constexpr (std::is_invocable_v<F&, const stored<T>&...>) {
    return std::invoke(function, inputs->value()...);
  } else if constexpr (std::is_invocable_v<F&, stored<T>...>) {
    return std::invoke(function, inputs.take()...);
  } else {
    static_assert(std::is_invocable_v<F&>, "the callback must take the values of its inputs, or nothing");
    return std::invoke(function);
  }
}

template <class F, class... T>
using call_result = decltype(call_with_values(std::declval<F&>(), std::declval<const result<T>&>()...));

}  // namespace percycle::detail
