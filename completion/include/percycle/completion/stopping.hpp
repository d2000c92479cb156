// A timeout and joins that stop the work which is no longer needed.
//
// Work is a function that takes a cancel_token and returns a task or a future. It is stopped through that
// token and then waited for, so it may refer to the caller's locals. A task or future that is under way is
// accepted too, and is dropped instead.
#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "percycle/completion/detail/work.hpp"
#include "percycle/completion/scheduling.hpp"

namespace percycle {

namespace detail {

/// Several pieces of work, which the first deciding outcome stops.
class contest {
 public:
  enum class decided_by { any_outcome, a_failure };

  contest(const cancel_token& outer, decided_by rule) : stopper_(outer), rule_(rule) {}

  /// Starts the work, and gives its task back once that is finished.
  template <class Work>
  auto enter(Work& work, std::size_t index) {
    return watch(start(work, stopper_.token()), index);
  }

  /// Once all have finished. It is past the last index if nothing decided.
  std::size_t decider() const noexcept { return decider_.load(std::memory_order_relaxed); }

 private:
  template <class Task>
  task<Task> watch(Task input, std::size_t index) {
    Task finished = co_await input.when_ready();
    std::size_t nobody = SIZE_MAX;
    if ((rule_ == decided_by::any_outcome || !has_value(finished)) &&
        decider_.compare_exchange_strong(nobody, index, std::memory_order_relaxed)) {
      stopper_.request_stop();
    }
    co_return std::move(finished);
  }

  stopper stopper_;
  decided_by rule_;
  std::atomic<std::size_t> decider_ = SIZE_MAX;
};

/// Runs a contest among a list, and gives its result or the deciding failure.
template <class Result, contest::decided_by Rule, std::size_t... Index, class... Work>
task<Result> contest_of_list(cancel_token outer, std::index_sequence<Index...> /*all*/, Work... works) {
  contest all(outer, Rule);
  const auto enter_in_order = [&] {
    std::tuple<decltype(all.enter(works, Index))...> entered{all.enter(works, Index)...};
    return when_all(std::move(std::get<Index>(entered))...);
  };
  auto finished = co_await enter_in_order().or_return();

  std::optional<failure> failed;
  ((Index == all.decider() && !has_value(std::get<Index>(finished))
        ? note_failure(std::get<Index>(finished), failed)
        : void()),
   ...);
  if (failed) co_return std::move(*failed);
  if constexpr (Rule == contest::decided_by::a_failure) {
    co_return Result(value_of(std::get<Index>(finished))...);
  } else {
    std::optional<Result> first;
    ((Index == all.decider()
          ? void(first.emplace(std::in_place_index<Index>, value_of(std::get<Index>(finished))))
          : void()),
     ...);
    co_return std::move(*first);
  }
}

template <class Result, contest::decided_by Rule, class Work>
task<Result> contest_of_range(cancel_token outer, pooled_vector<Work> works) {
  contest all(outer, Rule);
  pooled_vector<decltype(all.enter(works[0], 0))> entered;
  entered.reserve(works.size());
  for (Work& work : works) entered.push_back(all.enter(work, entered.size()));
  auto finished = co_await when_all(entered).or_return();

  const std::size_t decider = all.decider();
  if (decider < finished.size() && !has_value(finished[decider])) {
    co_return *finished[decider].take_outcome().failure();
  }
  if constexpr (Rule == contest::decided_by::a_failure) {
    co_return when_all(finished).take();
  } else {
    co_return Result(decider, value_of(finished[decider]));
  }
}

template <class Range>
concept stoppable_range = std::ranges::forward_range<Range> && stoppable<std::ranges::range_value_t<Range>>;

/// Takes the tasks of a range, and copies anything else.
template <class Range, class Work = std::ranges::range_value_t<Range>>
auto take_works(Range& works) {
  if constexpr (joinable<Work>) {
    return take_tasks(works);
  } else {
    pooled_vector<Work> copies;
    for (auto&& work : works) copies.push_back(std::forward<decltype(work)>(work));
    return copies;
  }
}

/// Stops the work when its timer ends, unless that has been canceled, and fails with the reason.
inline task<> sound_alarm(task<> timer, const stopper& work) {
  task<> ended = co_await timer.when_ready();
  const outcome<void> how = ended.take_outcome();
  if (how.status() != status::canceled) work.request_stop();
  if (!how.has_value()) co_yield *how.failure();
  co_yield errc::timed_out;
}

template <class Home>
bool is_at(Home& home) noexcept {
  if constexpr (requires { home.running_in_this_thread(); }) return home.running_in_this_thread();
  return false;
}

template <class Home, class Work, class T = work_value<Work>>
task<T> limit_time(Home& home, clock::duration limit, Work work, cancel_token outer) {
  constexpr bool has_own_timers = std::same_as<Home, run_loop>;
  const work_guard guard = executor_ref(home).expect_work();
  const stopper inner(outer);
  timed_wait* timer = nullptr;
  if constexpr (has_own_timers) {
    timer = new timed_wait(home, outer);
  } else {
    // Asio's operations are best canceled from inside. A pool may have no worker free until the work has
    // stopped.
    timer = new timed_wait(timer_loop(), outer, expects_work<Home> ? executor_ref(home) : executor_ref());
  }
  producer& alarm = *timer;
  alarm.retain();
  timer->start_after(limit);
  task<> reason = sound_alarm(task<>(timer), inner);

  auto working = start(work, inner.token());
  working = co_await working.when_ready();
  job::run_all(alarm.give_up(nullptr));
  alarm.release();
  reason = co_await reason.when_ready();
  const failure why = *reason.take_outcome().failure();

  if (!is_at(home) && !process::this_thread.closes_a_scope) {
    if constexpr (has_own_timers) {
      task<> arrived = co_await task<>(new loop_entry(home, outer)).when_ready();
      if (arrived.status() == status::error) co_await arrived.or_return();
    } else {
      co_await switch_to(home).or_return();
    }
  }
  if (working.status() == status::canceled) co_yield why;
  co_return co_await working.or_return();
}

}  // namespace detail

/// Stops the work after `limit`, and then fails with errc::timed_out if it ends as canceled. The caller goes
/// on at `home`. A run_loop counts the limit by its own clock, and any other executor by the steady one.
template <executor Home, class Rep, class Period, class Work>
  requires detail::stoppable<std::decay_t<Work>>
auto with_timeout(Home& home, std::chrono::duration<Rep, Period> limit, Work&& work, cancel_token stop = {}) {
  detail::require_startable(work);
  return detail::limit_time(home, detail::clock_duration(limit), std::forward<Work>(work), std::move(stop));
}

/// The values of all, or the failure that came first in time, which stops the others.
template <class... Work>
  requires(sizeof...(Work) > 0 && (detail::stoppable<std::decay_t<Work>> && ...))
auto when_all(cancel_token stop, Work&&... works) {
  (detail::require_startable(works), ...);
  using all = std::tuple<stored<detail::work_value<std::decay_t<Work>>>...>;
  return detail::contest_of_list<all, detail::contest::decided_by::a_failure>(
      std::move(stop), std::index_sequence_for<Work...>(), std::forward<Work>(works)...);
}

template <detail::stoppable_range Range>
auto when_all(cancel_token stop, Range&& works) {
  using all = values<detail::work_value<std::ranges::range_value_t<Range>>>;
  return detail::contest_of_range<all, detail::contest::decided_by::a_failure>(std::move(stop),
                                                                               detail::take_works(works));
}

/// The first outcome, which stops the others.
template <class... Work>
  requires(sizeof...(Work) > 0 && (detail::stoppable<std::decay_t<Work>> && ...))
auto when_any(cancel_token stop, Work&&... works) {
  (detail::require_startable(works), ...);
  using first = std::variant<stored<detail::work_value<std::decay_t<Work>>>...>;
  return detail::contest_of_list<first, detail::contest::decided_by::any_outcome>(
      std::move(stop), std::index_sequence_for<Work...>(), std::forward<Work>(works)...);
}

template <detail::stoppable_range Range>
auto when_any(cancel_token stop, Range&& works) {
  if (std::ranges::empty(works)) detail::misuse(errc::no_inputs);
  using first = indexed<detail::work_value<std::ranges::range_value_t<Range>>>;
  return detail::contest_of_range<first, detail::contest::decided_by::any_outcome>(std::move(stop),
                                                                                   detail::take_works(works));
}

}  // namespace percycle
