// Futures of several futures. The result inherits the default executor of the first input.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <tuple>
#include <utility>

#include "percycle/completion/detail/joins.hpp"
#include "percycle/completion/future.hpp"

namespace percycle {

namespace detail {

template <class Range>
using input_value = typename std::ranges::range_value_t<Range>::value_type;

template <class Range>
concept stage_range = std::ranges::forward_range<Range> &&
                      std::derived_from<std::ranges::range_value_t<Range>, stage<input_value<Range>>>;

/// Throws for an input that has been moved from, while nothing has been attached yet.
template <class Range>
std::size_t count_checked(Range& inputs) {
  std::size_t count = 0;
  for (const auto& input : inputs) count += access::state(input) != nullptr ? 1 : 0;
  return count;
}

/// The future of `function(results...)`, once all the inputs have values.
template <class U, class F, class... T>
future<U> join(F function, placement where, const stage<T>&... inputs) {
  const std::tuple states(access::state(inputs)...);
  auto* const node = new tuple_join<T...>(std::get<0>(states)->default_executor);
  auto joined = access::adopt<std::tuple<result<T>...>>(node);
  std::apply([&](auto&... each) { (run_nested_if_any(access::state(inputs)->attach(each, nullptr)), ...); },
             node->arrivals);
  return access::derive<U, trigger::value>(std::move(joined), where,
                                           [f = std::move(function)](auto& all) mutable {
                                             return result<U>::of([&] { return std::apply(f, all.value()); });
                                           });
}

/// `state_of` gives the state of each of the `count` inputs.
template <class T, class Range, class StateOf>
future<T> first_among(Range& inputs, std::size_t count, StateOf state_of) {
  auto* const output = new future_state<T>(state_of(*std::ranges::begin(inputs))->default_executor, true);
  const ticket<T> prize(output);
  output->seed(*new contender<T>(prize));  // so that canceling the output lets the others expire
  // Made first, because work between two locked instructions cannot overlap with other work.
  job* made = nullptr;
  for (std::size_t i = 0; i < count; ++i) made = (new contender<T>(prize))->before(made);
  for (const auto& input : inputs) {
    auto* const next = static_cast<contender<T>*>(std::exchange(made, made->next));
    run_nested_if_any(state_of(input)->attach_perishable(*next, nullptr));
  }
  return access::adopt(output);
}

struct all_of_function {
  template <stage_range Range, class T = input_value<Range>>
  future<values<T>> operator()(Range&& inputs) const {
    const std::size_t count = count_checked(inputs);
    if (count == 0) return ready_future(values<T>());
    auto* const node = new range_join<T>(access::state(*std::ranges::begin(inputs))->default_executor, count);
    auto* next = node->arrivals.data();
    for (const auto& input : inputs) run_nested_if_any(access::state(input)->attach(*next++, nullptr));
    return access::adopt<values<T>>(node);
  }

  template <class... T>
    requires(sizeof...(T) > 0)
  future<std::tuple<stored<T>...>> operator()(const stage<T>&... inputs) const {
    using all = std::tuple<stored<T>...>;
    return join<all>([](const auto&... results) { return all(results.take()...); }, {}, inputs...);
  }
};

struct any_of_function {
  template <stage_range Range, class T = input_value<Range>>
  future<T> operator()(Range&& inputs) const {
    const std::size_t count = count_checked(inputs);
    if (count == 0) misuse(errc::no_inputs);
    return first_among<T>(inputs, count, [](const stage<T>& input) { return access::state(input); });
  }

  template <class T, std::derived_from<stage<T>>... Rest>
  future<T> operator()(const stage<T>& first, const Rest&... rest) const {
    const std::array states{access::state(first), access::state(rest)...};
    return first_among<T>(states, states.size(), std::identity());
  }
};

}  // namespace detail

// Objects, so that an unqualified call with three inputs cannot find std::all_of or std::any_of.

/// Waits for all of a range or a list of futures. Gives their values in order, as `values<T>` or a tuple, or
/// the first failure in that order.
inline constexpr detail::all_of_function all_of;

/// The first outcome among a range or a list of futures, whether a value or a failure. Among inputs that are
/// already complete, the first wins.
inline constexpr detail::any_of_function any_of;

/// The future of `callback(a's value, b's value)`.
template <class A, class B, class F, class U = detail::call_result<F, A, B>>
future<U> combine(const stage<A>& a, const stage<B>& b, F callback, placement where = {}) {
  auto call = [f = std::move(callback)](const auto&... results) mutable {
    return detail::call_with_values(f, results...);
  };
  return detail::join<U>(std::move(call), where, a, b);
}

}  // namespace percycle
