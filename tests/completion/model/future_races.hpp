// The races of the composable future, one each.
#pragma once

#include <array>
#include <optional>

#include "model.hpp"
#include "percycle/completion/combinators.hpp"

namespace model {

using future = percycle::future<datum>;

inline int value_of(const percycle::outcome<datum>& given) {
  return given.has_value() ? given.value().get() : -1;
}

inline void sweep(const future& swept) {
  percycle::job::run_all(percycle::detail::access::state(swept)->sweep(nullptr));
}

/// What one dependent saw. It also reads what its own thread wrote just before attaching it.
struct watcher {
  auto callback() {
    return [this, one = datum(1)](const datum& value) {
      runs.add(one.get());
      seen = value.get();
      return value;
    };
  }
  bool saw(int value) const { return runs.get() == 1 && seen == value; }
  datum runs;
  int seen = 0;
};

struct two_attach_against_complete : race<two_attach_against_complete, 3> {
  void thread(unsigned index) {
    index == 2 ? void(head.complete(7)) : void(head.then(watchers[index].callback()));
  }
  void after() { RL_ASSERT(watchers[0].saw(7) && watchers[1].saw(7)); }
  std::array<watcher, 2> watchers;
  future head;
};

struct cancel_against_the_producer : race<cancel_against_the_producer, 3> {
  void thread(unsigned index) {
    if (index == 0) head.complete(7);
    if (index == 1) canceled = derived.cancel();
    if (index == 2 && derived.ready()) polled = value_of(derived.wait());
  }
  void after() {
    const int expected = canceled ? -1 : 7;
    RL_ASSERT(value_of(copy.wait()) == expected && polled.value_or(expected) == expected);
  }
  future head;
  future derived = head.copy();
  future copy = derived.copy();
  bool canceled = false;
  std::optional<int> polled;
};

struct dropping_the_last_handles_against_complete : race<dropping_the_last_handles_against_complete, 3> {
  void thread(unsigned index) {
    const future mine = std::move(handles[index]);
    if (index == 0) mine.complete(7);
    if (index == 1) mine.then(last.callback());
    if (index == 2 && mine.ready()) RL_ASSERT(value_of(mine.wait()) == 7);
  }
  void before() { handles[1] = handles[2] = handles[0].copy(); }
  void after() { RL_ASSERT(last.saw(7)); }
  watcher last;
  std::array<future, 3> handles;
};

struct sealing_against_complete : race<sealing_against_complete, 3> {
  void thread(unsigned index) {
    index == 2 ? void(head.complete(7)) : void(std::move(handles[index]).then(watchers[index].callback()));
  }
  void before() { handles[0] = handles[1] = head.copy(); }
  void after() { RL_ASSERT(watchers[0].saw(7) && watchers[1].saw(7)); }
  std::array<watcher, 2> watchers;
  future head;
  std::array<future, 2> handles;
};

struct any_of_against_its_inputs : race<any_of_against_its_inputs, 3> {
  void thread(unsigned index) {
    if (index < 2) inputs[index].complete(static_cast<int>(index) + 1);
    if (index == 2) percycle::any_of(inputs).then(first.callback());
  }
  void after() { RL_ASSERT(first.saw(1) || first.saw(2)); }
  watcher first;
  std::array<future, 2> inputs;
};

struct all_of_against_its_inputs : race<all_of_against_its_inputs, 3> {
  void thread(unsigned index) {
    if (index < 2) inputs[index].complete(static_cast<int>(index) + 1);
    if (index < 2) return;
    percycle::all_of(inputs)
        .then([](const percycle::values<datum>& all) { return datum(10 * all[0].get() + all[1].get()); })
        .then(both.callback());
  }
  void after() { RL_ASSERT(both.saw(12)); }
  watcher both;
  std::array<future, 2> inputs;
};

struct sweep_against_attach_and_complete : race<sweep_against_attach_and_complete, 3> {
  void before() { percycle::any_of(head).cancel(); }
  void thread(unsigned index) {
    if (index == 0) sweep(head);
    if (index == 1) head.then(survivor.callback());
    if (index == 2) head.complete(7);
  }
  void after() { RL_ASSERT(survivor.saw(7)); }
  watcher survivor;
  future head;
};

struct sweep_against_any_of : race<sweep_against_any_of, 2> {
  void thread(unsigned index) {
    if (index == 0) percycle::any_of(head).cancel();
    for (int i = 0; index == 1 && i < 8; ++i) sweep(head);
  }
  future head;
};

inline bool future_races_hold(std::ostream& log) {
  return all_hold<two_attach_against_complete, cancel_against_the_producer,
                  dropping_the_last_handles_against_complete, sealing_against_complete,
                  any_of_against_its_inputs, all_of_against_its_inputs, sweep_against_attach_and_complete,
                  sweep_against_any_of>(log);
}

}  // namespace model
