// The dependents that join several futures into one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include "percycle/completion/detail/core.hpp"
#include "percycle/completion/detail/future_state.hpp"
#include "percycle/completion/memory.hpp"

namespace percycle::detail {

/// Keeps one input's result, and tells `Join` if it was the last to come.
template <class T, class Join>
struct arrival final : dependent<T> {
  explicit arrival(Join* of) noexcept : join(of) {}
  job* step(job* rest) noexcept override { return join->missing.leave() ? join->all_arrived(rest) : rest; }
  Join* join;
};

/// Waits for a range of futures, and gives their values or the first failure in the range.
template <class T>
struct range_join final : future_state<values<T>> {
  using output = result<values<T>>;

  range_join(executor_ref inherited, std::size_t count)
      : future_state<values<T>>(inherited, true), missing(count) {
    arrivals.reserve(count);
    while (arrivals.size() < count) arrivals.emplace_back(this);
  }

  job* all_arrived(job* rest) noexcept { return this->finish(collect(), rest); }

  output collect() noexcept {
    auto inputs = std::move(arrivals);
    for (auto& each : inputs) {
      if (each.input.failed() != nullptr) return output::pass_on(std::move(each.input));
    }
    return attempt(
        [&] {
          values<T> all;
          all.reserve(inputs.size());
          for (const auto& each : inputs) all.push_back(each.input.take());
          return output::make(std::in_place, std::move(all));
        },
        [](failure thrown) { return output::make(std::move(thrown)); });
  }

  owners missing;
  pooled_vector<arrival<T, range_join>> arrivals;
};

/// The same for futures of different types. It gives their results, so that nothing is copied yet.
template <class... T>
struct tuple_join final : future_state<std::tuple<result<T>...>> {
  using results = std::tuple<result<T>...>;

  explicit tuple_join(executor_ref inherited)
      : future_state<results>(inherited, true), arrivals(arrival<T, tuple_join>(this)...) {}

  job* all_arrived(job* rest) noexcept {
    const auto collect = [](auto&... each) {
      results all(std::move(each.input)...);
      result<results> failed;
      const auto note = [&]<class Input>(result<Input>& input) {
        if (!failed && input.failed() != nullptr) failed = result<results>::pass_on(std::move(input));
      };
      std::apply([&](auto&... inputs) { (note(inputs), ...); }, all);
      return failed ? std::move(failed) : result<results>::make(std::in_place, std::move(all));
    };
    return this->finish(std::apply(collect, arrivals), rest);
  }

  owners missing{sizeof...(T)};
  std::tuple<arrival<T, tuple_join>...> arrivals;
};

/// The right to complete an any-of, kept in a pooled slot. The slot's version tells a loser that it has lost,
/// so losers own nothing, keep nothing alive, and need no locked instruction.
template <class T>
class ticket {
  using slot = core<future_state<T>*>;

 public:
  explicit ticket(future_state<T>* target) : slot_(slot::rent_slot()), version_(slot_->state().version()) {
    slot_->write(std::in_place, target);
  }

  bool is_open() const noexcept { return slot_->state().is_open(version_); }

  /// The target for the first caller, and null for the others.
  PERCYCLE_INLINE future_state<T>* claim() const noexcept {
    if (slot_->state().claim(version_) == 0) return nullptr;
    future_state<T>* const target = slot_->result().value();
    slot_->recycle();
    return target;
  }

 private:
  slot* slot_;
  std::uint64_t version_;
};

template <class T>
class contender final : public dependent<T>, public pooled {
 public:
  explicit contender(ticket<T> prize) noexcept : ticket_(prize) {}

 private:
  job* step(job* rest) noexcept override {
    if (ticket_.is_open()) rest = contend(rest);
    delete this;
    return rest;
  }

  [[gnu::noinline]] job* contend(job* rest) noexcept {
    future_state<T>* const target = ticket_.claim();
    return target == nullptr ? rest : target->finish(std::move(this->input), rest);
  }

  bool try_expire() noexcept override {
    if (ticket_.is_open()) return false;
    delete this;
    return true;
  }

  ticket<T> ticket_;
};

}  // namespace percycle::detail
