// Starting work that can be stopped: a function of a cancel_token, or a task or future that is under way.
#pragma once

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>
#include <variant>

#include "percycle/completion/cancel_token.hpp"
#include "percycle/completion/when.hpp"

namespace percycle::detail {

template <class F>
concept starter =
    std::invocable<F&, const cancel_token&> && joinable<std::invoke_result_t<F&, const cancel_token&>>;

template <class Work>
concept stoppable = starter<Work> || joinable<Work>;

/// A task that is canceled by a stop request, on the thread that makes it.
class stop_wait final : public task_node<void>, stop_listener {
 public:
  explicit stop_wait(const cancel_token& stop) noexcept : task_node(can_give_up::yes) {
    if (listen(state_of(stop))) static_cast<void>(give_up(nullptr));
  }
  ~stop_wait() override { stop_listening(); }

 private:
  job* on_stop(haste /*how*/, job* rest) noexcept override {
    unlink();
    return finish(rest, failure::canceled());
  }

  job* give_up(job* rest) noexcept override {
    if (std::exchange(gave_up_, true) || !stop_listening()) return rest;
    return finish(rest, failure::canceled());
  }

  bool gave_up_ = false;
};

/// What is under way cannot be told of a stop, so it is dropped.
template <class Task, class T = typename Task::value_type>
task<T> unless_stopped(Task input, task<> stopped) {
  auto first = co_await when_any(std::move(input), std::move(stopped)).or_return();
  co_return static_cast<T>(std::get<0>(std::move(first)));
}

/// A function must outlive the task that this gives. What it throws fails that task.
template <stoppable Work>
auto start(Work& work, const cancel_token& stop) {
  if constexpr (joinable<Work>) {
    return unless_stopped(take_task(work), task<>(new stop_wait(stop)));
  } else {
    using started = task_of<std::invoke_result_t<Work&, const cancel_token&>>;
    return attempt(
        [&] {
          auto made = std::invoke(work, stop);
          require_unconsumed(made);
          return take_task(made);
        },
        [](failure failed) { return finished_task<started>(std::move(failed)); });
  }
}

template <class Work>
using work_value = typename decltype(start(std::declval<Work&>(), cancel_token()))::value_type;

template <stoppable Work>
void require_startable(const Work& work) {
  if constexpr (joinable<Work>) require_unconsumed(work);
}

}  // namespace percycle::detail
