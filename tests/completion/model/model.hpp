// What the model tests share.
#pragma once

#include <ostream>

#include "percycle/completion/detail/pool.hpp"
#include "relacy.hpp"

namespace model {

/// How many schedules each race tries.
inline unsigned schedules = 20'000;

/// Plain data. Relacy reports any access to it that is not ordered after the last write.
class datum {
 public:
  explicit datum(int value = 0) { value_(RL_INFO) = value; }
  datum(const datum& other) : datum(other.get()) {}
  ~datum() { value_(RL_INFO) = -1; }
  int get() const { return value_(RL_INFO); }
  void add(int amount) { value_(RL_INFO) = get() + amount; }

 private:
  rl::var<int> value_;
};

/// One race. `thread(index)` runs on each thread, and `after()` once they have all finished.
template <class Test, int Threads>
struct race : rl::test_suite<Test, Threads> {  // NOLINT(bugprone-crtp-constructor-accessibility)
  slot_pool slots;
};

template <class Test>
bool holds(std::ostream& log) {
  std::ostream silent(nullptr);
  rl::test_params parameters;
  parameters.iteration_count = schedules;  // random schedules, seeded by the iteration's number
  parameters.output_stream = &log;
  parameters.progress_stream = &silent;
  return rl::simulate<Test>(parameters);
}

template <class... Test>
bool all_hold(std::ostream& log) {
  return (holds<Test>(log) && ...);
}

}  // namespace model
