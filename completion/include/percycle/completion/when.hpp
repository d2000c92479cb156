// Tasks of several tasks. They consume their inputs, and report each failure that they do not pass on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "percycle/completion/memory.hpp"
#include "percycle/completion/source.hpp"
#include "percycle/completion/task.hpp"

namespace percycle {

/// The winner among a range of tasks.
template <class T>
struct indexed {
  indexed(std::size_t position, stored<T>&& result) : index(position), value(std::move(result)) {}
  std::size_t index;
  stored<T> value;
};

namespace detail {

template <threading... Mode>
inline constexpr threading common_mode =
    ((Mode == threading::local) && ...) ? threading::local : threading::concurrent;

template <class Range>
concept task_range =
    std::ranges::forward_range<Range> && requires { std::ranges::range_value_t<Range>::mode; };

template <class Task>
void require_unconsumed(const Task& input) {
  if (!input.valid()) misuse(errc::second_waiter);
}

/// Keeps the first failure among finished tasks, and reports the later ones.
template <class Task>
void note_failure(Task& finished, std::optional<failure>& first) {
  if (finished.status() == status::value) return;
  if (first) return finished.detach();
  first = *finished.take_outcome().failure();
}

template <class T, threading Mode>
task<values<T>, Mode> await_each(std::vector<task<T, Mode>, pool_allocator<task<T, Mode>>> inputs) {
  std::optional<failure> failed;
  for (auto& input : inputs) {
    input = co_await input.when_ready();
    note_failure(input, failed);
  }
  if (failed) co_return *failed;
  values<T> all;
  all.reserve(inputs.size());
  for (auto& input : inputs) all.push_back(input.take_outcome().value());
  co_return all;
}

template <class T, threading Mode>
local_task<task<T, Mode>> when_ready_if_local(task<T, Mode> input) {
  if constexpr (Mode == threading::local) input = co_await input.when_ready();
  co_return std::move(input);
}

template <class... T, threading... Mode>
task<std::tuple<stored<T>...>, common_mode<Mode...>> await_tuple(task<T, Mode>... inputs) {
  // Local inputs first, because any other may move this coroutine to another thread.
  if constexpr (((Mode == threading::local) || ...) && ((Mode != threading::local) || ...)) {
    (void(inputs = co_await when_ready_if_local(std::move(inputs))), ...);
  }
  (void(inputs = co_await inputs.when_ready()), ...);
  std::optional<failure> failed;
  (note_failure(inputs, failed), ...);
  if (failed) co_return *failed;
  co_return std::tuple<stored<T>...>(inputs.take_outcome().value()...);
}

/// A slot that the inputs race for: some input always finishes, so no owner is needed to break the promise.
template <class T, threading Mode>
class first_of {
 public:
  task<T, Mode> output() noexcept { return task<T, Mode>(slot_); }

  template <class Task, class Tag>
  void enter(Task& input, Tag tag) {
    input.on_complete([slot = slot_, version = version_, tag](outcome<typename Task::value_type>&& given) {
      const std::uint64_t seen = slot->state().claim(version);
      if (seen == 0) {
        if (!given.has_value()) report_unread(*given.failure());
        return;
      }
      given.has_value() ? slot->write(std::in_place, tag, std::move(given).value())
                        : slot->write(*given.failure());
      run_nested(slot->publish(seen, nullptr));  // the output may be the input of another, and so on
    });
  }

 private:
  core<T, Mode>* slot_ = core<T, Mode>::rent_slot();
  std::uint64_t version_ = slot_->state().version();
};

}  // namespace detail

/// Waits for all the inputs, and gives their values in order, or the first failure in that order.
template <class... T, threading... Mode>
task<std::tuple<stored<T>...>, detail::common_mode<Mode...>> when_all(task<T, Mode>... inputs) {
  (detail::require_unconsumed(inputs), ...);
  return detail::await_tuple(std::move(inputs)...);
}

template <detail::task_range Range, class Task = std::ranges::range_value_t<Range>>
auto when_all(Range&& inputs) {
  for (const Task& input : inputs) detail::require_unconsumed(input);
  std::vector<Task, pool_allocator<Task>> owned;
  owned.reserve(std::ranges::distance(inputs));
  for (Task& input : inputs) owned.push_back(std::move(input));
  return detail::await_each(std::move(owned));
}

/// The first outcome. For a value, the variant's index says which input gave it.
template <class... T, threading... Mode>
  requires(sizeof...(T) > 0)
auto when_any(task<T, Mode>... inputs) {
  (detail::require_unconsumed(inputs), ...);
  detail::first_of<std::variant<stored<T>...>, detail::common_mode<Mode...>> race;
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (race.enter(inputs, std::in_place_index<Index>), ...);
  }(std::index_sequence_for<T...>());
  return race.output();
}

template <detail::task_range Range, class Task = std::ranges::range_value_t<Range>>
auto when_any(Range&& inputs) {
  if (std::ranges::empty(inputs)) detail::misuse(errc::no_inputs);
  for (const Task& input : inputs) detail::require_unconsumed(input);
  detail::first_of<indexed<typename Task::value_type>, Task::mode> race;
  std::size_t index = 0;
  for (Task& input : inputs) race.enter(input, index++);
  return race.output();
}

}  // namespace percycle
