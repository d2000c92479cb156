// A future's outcome in one word, so that one CAS can publish it and any number of dependents can hold it.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/owners.hpp"
#include "percycle/completion/detail/pooled.hpp"
#include "percycle/completion/outcome.hpp"
#include "percycle/completion/task.hpp"

namespace percycle::detail {

/// std::is_copy_constructible says yes to a container of move-only elements, such as all_of makes.
template <class T>
inline constexpr bool copyable = std::is_copy_constructible_v<T>;
template <class T>
  requires(!std::is_same_v<typename T::allocator_type::value_type, T>)
inline constexpr bool copyable<T> = std::is_copy_constructible_v<T> && copyable<typename T::value_type>;
template <class... T>
inline constexpr bool copyable<std::tuple<T...>> = std::conjunction_v<std::bool_constant<copyable<T>>...>;
template <class A, class B>
inline constexpr bool copyable<std::pair<A, B>> = copyable<std::tuple<A, B>>;

/// Shared by every future that one failure has reached. The last of them reports it, unless one was read.
class failure_receipt : public pooled {
 public:
  /// Null for what is never reported.
  static failure_receipt* issue(const failure& failed) noexcept {
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): a failure would need memory too
    return is_news(failed) ? new failure_receipt : nullptr;
  }

  failure_receipt* share() noexcept {
    holders_.add();
    return this;
  }

  void sign() noexcept { read_.store(true, std::memory_order_relaxed); }  // the holders' leaving orders it

  [[gnu::noinline]] void release(const failure& failed) noexcept {
    if (!holders_.leave()) return;
    if (!read_.load(std::memory_order_relaxed)) report_unread(failed);
    delete this;
  }

 private:
  owners holders_{1};
  atomic<bool> read_{false};
};

template <class T>
class result;

/// A result that someone else owns, in one word whose two low bits are free:
///   0                   none
///   bits << 3 | packed  a void or scalar value that fits in 61 bits, as nearly all but doubles do
///   address of a box    any other value, or a failure
template <class T>
class result_view {
  template <class>
  friend class result;

  using value_type = stored<T>;
  static constexpr bool packable =
      (std::is_scalar_v<T> || std::is_void_v<T>) && sizeof(value_type) <= sizeof(std::intptr_t);
  static constexpr std::uintptr_t packed = 4;

  struct box : pooled {
    template <class... Args>
      requires std::is_constructible_v<outcome<T>, Args...>
    PERCYCLE_INLINE explicit box(Args&&... args) noexcept : content(std::forward<Args>(args)...) {
      if (!content.has_value()) receipt = failure_receipt::issue(*content.failure());
    }
    box(failure_receipt* shared, const failure& failed) noexcept : content(failed), receipt(shared) {}
    PERCYCLE_INLINE ~box() {
      if (has_receipt()) receipt->release(*content.failure());
    }

    PERCYCLE_INLINE bool has_receipt() const noexcept {
      return __builtin_expect(!content.has_value(), 0) && receipt != nullptr;
    }
    PERCYCLE_INLINE outcome<T>& read() noexcept {
      if (has_receipt()) receipt->sign();
      return content;
    }

    outcome<T> content;
    failure_receipt* receipt;  // set only for a failure
    owners holders{1};
    atomic<bool> taken{false};
  };

 public:
  // A packed value has no address, so types that may be packed are read by value.
  using value_view = std::conditional_t<packable, value_type, const value_type&>;
  using outcome_view = std::conditional_t<packable, outcome<T>, const outcome<T>&>;

  PERCYCLE_INLINE explicit result_view(std::uintptr_t word = 0) noexcept : word_(word) {}
  PERCYCLE_INLINE explicit operator bool() const noexcept { return word_ != 0; }
  PERCYCLE_INLINE std::uintptr_t word() const noexcept { return word_; }

  /// Null if there is a value. This alone does not count as reading the failure.
  PERCYCLE_INLINE const failure* failed() const noexcept {
    return is_packed() ? nullptr : boxed()->content.failure();
  }

  void mark_read() const noexcept {
    if (!is_packed()) boxed()->read();
  }

  /// Throws the failure, if it is one.
  PERCYCLE_INLINE value_view value() const {
    if constexpr (packable) {
      if (is_packed()) return unpack(word_);
    }
    return boxed()->read().value();
  }

  outcome_view whole() const noexcept {
    mark_read();
    if constexpr (packable) {
      return failed() != nullptr ? outcome<T>(*failed()) : outcome<T>(std::in_place, value());
    } else {
      return boxed()->content;
    }
  }

  /// The value as the caller's own: moved if nobody else can see it, and else copied. A value that cannot be
  /// copied is moved out to the first who asks.
  PERCYCLE_INLINE value_type take(bool owner_is_done = true) const {
    if constexpr (copyable<value_type>) {
      if (std::is_trivially_copyable_v<value_type> || !owner_is_done || boxed()->holders.count() > 1) {
        return value();
      }
    } else if (failed() == nullptr && boxed()->taken.exchange(true, std::memory_order_relaxed)) {
      misuse(errc::second_read);  // relaxed: the flag guards no data
    }
    return std::move(boxed()->read()).value();
  }

 private:
  PERCYCLE_INLINE bool is_packed() const noexcept {
    return packable && __builtin_expect(word_ & packed, packed);
  }
  PERCYCLE_INLINE box* boxed() const noexcept { return reinterpret_cast<box*>(word_); }

  /// 0 if the value does not fit.
  PERCYCLE_INLINE static std::uintptr_t pack(value_type value) noexcept {
    std::intptr_t bits = 0;
    if constexpr (!std::is_void_v<T>)
      std::memcpy(&bits, static_cast<const void*>(&value), sizeof(value_type));
    return (bits << 3) >> 3 == bits ? static_cast<std::uintptr_t>(bits << 3) | packed : 0;
  }

  PERCYCLE_INLINE static value_type unpack(std::uintptr_t word) noexcept {
    const std::intptr_t bits = static_cast<std::intptr_t>(word) >> 3;
    value_type value{};
    if constexpr (!std::is_void_v<T>) std::memcpy(static_cast<void*>(&value), &bits, sizeof(value_type));
    return value;
  }

  std::uintptr_t word_;
};

template <class T>
class result : public result_view<T> {
  using view = result_view<T>;
  using box = typename view::box;
  using value_type = stored<T>;

 public:
  result() = default;
  /// Takes over what `disown` gave up.
  PERCYCLE_INLINE explicit result(std::uintptr_t word) noexcept : view(word) {}
  PERCYCLE_INLINE result(result&& other) noexcept : view(other.disown()) {}
  PERCYCLE_INLINE result& operator=(result&& other) noexcept {
    const result old(std::exchange(this->word_, other.disown()));
    return *this;
  }
  PERCYCLE_INLINE ~result() {
    if (!this->is_packed() && this->word_ != 0) drop(this->boxed());
  }

  PERCYCLE_INLINE std::uintptr_t disown() noexcept { return std::exchange(this->word_, 0); }

  template <class... Args>
  PERCYCLE_INLINE static result make(std::in_place_t tag, Args&&... args) {
    if constexpr (view::packable && std::is_nothrow_constructible_v<value_type, Args...>) {
      const auto value = std::make_from_tuple<value_type>(std::forward_as_tuple(std::forward<Args>(args)...));
      const std::uintptr_t word = view::pack(value);
      return word != 0 ? result(word) : in_box(tag, value);
    } else {
      return in_box(tag, std::forward<Args>(args)...);
    }
  }
  static result make(failure failed) { return in_box(std::move(failed)); }

  /// Passes on the failure of an input, which is then reported only if neither is read.
  template <class From>
  static result pass_on(result<From> input) {
    if constexpr (std::is_same_v<From, T>) {
      return input;
    } else {
      auto* const from = input.boxed();
      failure_receipt* const receipt = from->receipt != nullptr ? from->receipt->share() : nullptr;
      return result(reinterpret_cast<std::uintptr_t>(new box(receipt, *input.failed())));
    }
  }

  /// The result of calling `work`. What it throws is passed on.
  template <class Work>
  PERCYCLE_INLINE static result of(Work&& work) {
    if constexpr (std::is_void_v<T>) {
      std::forward<Work>(work)();
      return make(std::in_place);
    } else {
      return make(std::in_place, std::forward<Work>(work)());
    }
  }

  /// One more owner for a result.
  PERCYCLE_INLINE static result share(view original) {
    if (!original) __builtin_unreachable();  // or g++ warns of a write through null
    return result(original.is_packed() ? original.word() : share_box(original.boxed()));
  }

  /// The same, and a boxed result keeps its address.
  static result pin(view original) noexcept {
    if (!original.is_packed()) original.boxed()->holders.add();
    return result(original.word());
  }

 private:
  template <class... Args>
  static result in_box(Args&&... args) {
    return result(reinterpret_cast<std::uintptr_t>(new box(std::forward<Args>(args)...)));
  }

  /// Copying a small plain value is cheaper than counting its holders with locked instructions.
  static std::uintptr_t share_box(box* shared) {
    if constexpr (std::is_trivially_copyable_v<value_type> && copyable<value_type> &&
                  sizeof(value_type) <= 64) {
      if (shared->content.has_value()) return in_box(std::in_place, shared->content.value()).disown();
    }
    shared->holders.add();
    return reinterpret_cast<std::uintptr_t>(shared);
  }

  [[gnu::noinline]] static void drop(box* held) noexcept {
    if (held->holders.leave()) delete held;
  }
};

/// Calls a user's function, once, in the way that it asks for: with a view of the values, owning them, or
/// without.
template <class F, class... T>
PERCYCLE_INLINE inline auto call_with_values(F& function, const result<T>&... inputs) {
  const auto owners_of_views = [&] { return std::tuple(result<T>::pin(inputs)...); };
  if constexpr (std::is_invocable_v<F&, const stored<T>&...>) {
    return call_once(owners_of_views, std::move(function), inputs.value()...);
  } else if constexpr (std::is_invocable_v<F&, stored<T>...>) {
    return call_once(owners_of_views, std::move(function), inputs.take()...);
  } else {
    static_assert(std::is_invocable_v<F&>, "the callback must take the values of its inputs, or nothing");
    return call_once(owners_of_views, std::move(function));
  }
}

template <class F, class... T>
using call_result = decltype(call_with_values(std::declval<F&>(), std::declval<const result<T>&>()...));

}  // namespace percycle::detail
