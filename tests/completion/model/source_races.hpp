// The races of the pooled source, one each.
#pragma once

#include "model.hpp"
#include "percycle/completion/source.hpp"

namespace model {

template <class Test, int Threads>
struct source_race : race<Test, Threads> {  // NOLINT(bugprone-crtp-constructor-accessibility)
  /// The continuation reads what its own thread wrote just before, and what the completer wrote.
  void attach() {
    pair.task.on_complete([this, one = datum(1)](percycle::outcome<datum>&& result) {
      runs.add(one.get());
      seen = result.has_value() ? result.value().get() : -1;
    });
  }
  percycle::source_and_task<datum> pair = percycle::make_source<datum>();
  datum runs;
  int seen = 0;
};

struct attach_against_complete : source_race<attach_against_complete, 2> {
  void thread(unsigned index) { index == 0 ? attach() : void(pair.source.try_set_result(7)); }
  void after() { RL_ASSERT(runs.get() == 1 && seen == 7); }
};

struct poll_against_complete : source_race<poll_against_complete, 2> {
  void thread(unsigned index) {
    if (index == 0) pair.source.try_set_result(7);
    if (index == 1 && pair.task.ready()) RL_ASSERT(pair.task.take().get() == 7);
  }
};

struct drop_task_against_complete : source_race<drop_task_against_complete, 2> {
  void thread(unsigned index) { index == 0 ? pair.task.detach() : void(pair.source.try_set_result(7)); }
};

struct drop_source_against_completer : source_race<drop_source_against_completer, 3> {
  void thread(unsigned index) {
    if (index == 0) attach();
    if (index == 1) pair.source = {};
    if (index == 2) won = other.try_set_result(7);
  }
  void after() { RL_ASSERT(runs.get() == 1 && seen == (won ? 7 : -1)); }
  percycle::completer<datum> other = pair.source.share();
  bool won = false;
};

struct two_completers_while_the_slot_is_reused : source_race<two_completers_while_the_slot_is_reused, 3> {
  void thread(unsigned index) {
    if (index == 0) attach();
    if (index != 0 && shared.try_set_result(static_cast<int>(index))) winners += static_cast<int>(index);
    auto next = percycle::make_source<datum>();
    RL_ASSERT(next.source.share().try_set_result(9));
    RL_ASSERT(next.task.take().get() == 9);
  }
  void after() { RL_ASSERT(runs.get() == 1 && seen == winners); }
  percycle::completer<datum> shared = pair.source.share();
  int winners = 0;
};

inline bool source_races_hold(std::ostream& log) {
  return all_hold<attach_against_complete, poll_against_complete, drop_task_against_complete,
                  drop_source_against_completer, two_completers_while_the_slot_is_reused>(log);
}

}  // namespace model
