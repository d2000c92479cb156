// The nodes that join several tasks into one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include "percycle/completion/memory.hpp"
#include "percycle/completion/task.hpp"

namespace percycle::detail {

/// True if the input is pending, and will run `join` when it ends.
template <class Task>
PERCYCLE_INLINE inline bool waits_for(Task& input, job& join) noexcept {
  auto* const state = core_of(input);
  return !state->state().is_done() && state->attach(join);
}

template <class Task>
PERCYCLE_INLINE inline bool has_value(Task& finished) noexcept {
  return core_of(finished)->result().has_value();
}

template <class Task>
PERCYCLE_INLINE inline auto&& value_of(Task& finished) noexcept {
  return std::move(core_of(finished)->result()).value();
}

/// Keeps the first failure among finished tasks, and reports the later ones.
template <class Task>
void note_failure(Task& finished, std::optional<failure>& first) noexcept {
  if (!first && !has_value(finished)) first = *finished.take_outcome().failure();
  finished.detach();
}

/// A join of all waits for one input at a time, so that it needs no count of its own. It starts when its task
/// is first used, since a waiter who is there from the start needs no locked instruction. Its own inputs have
/// all started, so starting never recurs.
template <threading Mode, class... Task>
class all_of_tuple final : public task_node<std::tuple<stored<typename Task::value_type>...>, Mode>,
                           public job {
 public:
  PERCYCLE_INLINE explicit all_of_tuple(Task... inputs) noexcept : inputs_(std::move(inputs)...) {
    std::apply([](auto&... each) { (core_of(each)->is_ready(), ...); }, inputs_);
    this->state().set_unshared(state_word<Mode>::claimed);
    // Only this thread may touch the local inputs, and the task may leave it.
    if constexpr (((Task::mode != Mode) || ...)) this->is_ready();
  }

  job* start() noexcept override { return step(nullptr); }

  PERCYCLE_INLINE job* step(job* rest) noexcept override {
    return advance(rest, std::index_sequence_for<Task...>());
  }

 private:
  template <std::size_t... Index>
  PERCYCLE_INLINE job* advance(job* rest, std::index_sequence<Index...> /*all*/) noexcept {
    using std::get;
    // Local inputs first, because any other may move the join to another thread.
    if (((Task::mode == threading::local && waits_for(get<Index>(inputs_), *this)) || ...)) return rest;
    if (((Task::mode != threading::local && waits_for(get<Index>(inputs_), *this)) || ...)) return rest;
    if ((has_value(get<Index>(inputs_)) && ...)) [[likely]] {
      this->write(std::in_place, value_of(get<Index>(inputs_))...);
      (release_core(get<Index>(inputs_))->recycle(), ...);
      return this->publish(rest);
    }
    std::optional<failure> first;
    (note_failure(get<Index>(inputs_), first), ...);
    return this->finish(rest, std::move(*first));
  }

  std::tuple<Task...> inputs_;
};

template <class Task, class T = typename Task::value_type>
class all_of_range final : public task_node<values<T>, Task::mode>, public job {
 public:
  explicit all_of_range(pooled_vector<Task> inputs) noexcept : inputs_(std::move(inputs)) {
    for (Task& input : inputs_) core_of(input)->is_ready();
    this->state().set_unshared(state_word<Task::mode>::claimed);
  }

  job* start() noexcept override { return step(nullptr); }

  job* step(job* rest) noexcept override {
    bool all_have_values = true;
    while (finished_ < inputs_.size()) {
      if (waits_for(inputs_[finished_++], *this)) return rest;
    }
    for (Task& input : inputs_) all_have_values &= has_value(input);
    if (all_have_values) [[likely]] {
      attempt([this] { this->write(std::in_place, collect()); },
              [this](failure failed) { this->write(std::move(failed)); });
    } else {
      std::optional<failure> first;
      for (Task& input : inputs_) note_failure(input, first);
      this->write(std::move(*first));
    }
    return this->publish(rest);
  }

 private:
  values<T> collect() {
    values<T> all;
    all.reserve(inputs_.size());
    for (Task& input : inputs_) {
      all.push_back(value_of(input));
      release_core(input)->recycle();
    }
    return all;
  }

  pooled_vector<Task> inputs_;
  std::size_t finished_ = 0;
};

/// A slot that the inputs race for: some input always finishes, so no owner is needed to break the promise.
template <class T, threading Mode>
class first_of {
 public:
  task<T, Mode> output() noexcept { return task<T, Mode>(slot_); }

  /// Every input is introduced before any enters, so that the winner can tell them all to give up.
  template <class Task>
  void introduce(Task& input) noexcept {
    if (producer* const added = core_of(input)->producer_that_can_give_up()) {
      added->retain();
      added->rival = std::exchange(rivals_, added);
    }
  }

  template <class Task, class Tag>
  void enter(Task& input, Tag tag) {
    input.on_complete([race = *this, tag](outcome<typename Task::value_type>&& given) {
      const std::uint64_t seen = race.slot_->state().claim(race.version_);
      if (seen == 0) {
        if (!given.has_value()) report_unread(*given.failure());
        return;
      }
      given.has_value() ? race.slot_->write(std::in_place, tag, std::move(given).value())
                        : race.slot_->write(*given.failure());
      race.dismiss_rivals();
      run_nested(race.slot_->publish(seen, nullptr));
    });
  }

 private:
  void dismiss_rivals() const noexcept {
    for (producer* each = rivals_; each != nullptr;) {
      job::run_all(each->give_up(nullptr));
      std::exchange(each, each->rival)->release();
    }
  }

  core<T, Mode>* slot_ = core<T, Mode>::rent_slot();
  std::uint64_t version_ = slot_->state().version();
  producer* rivals_ = nullptr;
};

}  // namespace percycle::detail
