// Runs every race under Relacy. With --weaken, it then drops each acquire, release and total order that the
// races used, one at a time, and fails unless Relacy notices. Relacy can be part of one translation unit
// only.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <span>

#include "future_races.hpp"
#include "pool_races.hpp"
#include "source_races.hpp"

namespace model {
namespace {

// An array, because Relacy would report memory allocated during a race as leaked.
std::array<ordering, 64> used_orderings;
std::size_t used_count = 0;
ordering weakened;

std::span<ordering> orderings() { return {used_orderings.data(), used_count}; }

bool races_hold(std::ostream& log) {
  return pool_races_hold(log) && source_races_hold(log) && future_races_hold(log);
}

/// In a child process, because a failed simulation does not clean up.
bool relacy_objects_without(const ordering& dropped) {
  constexpr int objected = 42;
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) {
    weakened = dropped;
    std::ostream silent(nullptr);
    _exit(races_hold(silent) ? 0 : objected);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == objected;
}

bool every_ordering_is_needed() {
  constexpr std::array names{"no acquire", "no release", "no total order"};
  bool needed = used_count > 0;
  for (const ordering& each : orderings()) {
    const bool caught = relacy_objects_without(each);
    std::cout << (caught ? "caught: " : "NOT CAUGHT: ") << names.at(static_cast<std::size_t>(each.what))
              << " at " << each.file << ':' << each.line << '\n';
    needed = needed && caught;
  }
  return needed;
}

}  // namespace

bool keeps(const ordering& used) {
  if (std::ranges::count(orderings(), used) == 0) used_orderings.at(used_count++) = used;
  return used != weakened;
}

}  // namespace model

int main(int argc, char** argv) {
  const bool weaken = argc > 1 && std::string_view(argv[1]) == "--weaken";
  if (weaken) model::schedules /= 20;  // enough to catch each, which shows the full run's margin
  if (!model::races_hold(std::cout)) return 1;
  return !weaken || model::every_ordering_is_needed() ? 0 : 1;
}
