// Tasks of several tasks or futures. They consume the tasks, and report each failure that they do not pass
// on.
#pragma once

#include <cstddef>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "percycle/completion/detail/task_joins.hpp"

namespace percycle {

/// The winner among a range of tasks.
template <class T>
struct indexed {
  indexed(std::size_t position, stored<T>&& result) : index(position), value(std::move(result)) {}
  std::size_t index;
  stored<T> value;
};

namespace detail {

template <class Future>
concept any_future = requires(const Future& future) { future.to_task(); };

/// A task or a future.
template <class Input>
concept joinable = any_task<Input> || any_future<Input>;

template <class Range>
concept joinable_range = std::ranges::forward_range<Range> && joinable<std::ranges::range_value_t<Range>>;

template <joinable Input>
void require_unconsumed(const Input& input) {
  if (!input.valid()) misuse(any_task<Input> ? errc::second_waiter : errc::moved_from);
}

template <class Input>
PERCYCLE_INLINE inline auto take_task(Input& input) {
  if constexpr (any_task<Input>) {
    return std::move(input);
  } else {
    return input.to_task();
  }
}

template <class Input>
using task_of = decltype(take_task(std::declval<Input&>()));

template <class... Input>
inline constexpr threading common_mode =
    std::conjunction_v<std::bool_constant<task_of<Input>::mode == threading::local>...>
        ? threading::local
        : threading::concurrent;

template <class Range>
auto take_tasks(Range& inputs) {
  for (const auto& input : inputs) require_unconsumed(input);
  pooled_vector<task_of<std::ranges::range_value_t<Range>>> tasks;
  tasks.reserve(static_cast<std::size_t>(std::ranges::distance(inputs)));
  for (auto&& input : inputs) tasks.push_back(take_task(input));
  return tasks;
}

}  // namespace detail

/// Waits for all the inputs, and gives their values in order, or the first failure in that order.
template <detail::joinable... Input>
PERCYCLE_INLINE inline auto when_all(Input... inputs) {
  (detail::require_unconsumed(inputs), ...);
  using node = detail::all_of_tuple<detail::common_mode<Input...>, detail::task_of<Input>...>;
  return detail::task_for(new node(detail::take_task(inputs)...));
}

template <detail::joinable_range Range>
auto when_all(Range&& inputs) {
  using node = detail::all_of_range<detail::task_of<std::ranges::range_value_t<Range>>>;
  return detail::task_for(new node(detail::take_tasks(inputs)));
}

/// The first outcome. For a value, the variant's index says which input gave it.
template <detail::joinable... Input>
  requires(sizeof...(Input) > 0)
auto when_any(Input... inputs) {
  (detail::require_unconsumed(inputs), ...);
  std::tuple<detail::task_of<Input>...> tasks(detail::take_task(inputs)...);
  detail::first_of<std::variant<stored<typename Input::value_type>...>, detail::common_mode<Input...>> race;
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (race.introduce(std::get<Index>(tasks)), ...);
    (race.enter(std::get<Index>(tasks), std::in_place_index<Index>), ...);
  }(std::index_sequence_for<Input...>());
  return race.output();
}

template <detail::joinable_range Range, class Input = std::ranges::range_value_t<Range>>
auto when_any(Range&& inputs) {
  if (std::ranges::empty(inputs)) detail::misuse(errc::no_inputs);
  auto tasks = detail::take_tasks(inputs);
  detail::first_of<indexed<typename Input::value_type>, detail::common_mode<Input>> race;
  for (auto& each : tasks) race.introduce(each);
  for (std::size_t index = 0; index < tasks.size(); ++index) race.enter(tasks[index], index);
  return race.output();
}

}  // namespace percycle
