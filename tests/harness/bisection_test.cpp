// The search through a history, with each commit's time given as a number.
#include "plan/bisection.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace percycle::harness {
namespace {

using namespace reports;
using Steps = std::vector<std::pair<std::size_t, std::size_t>>;

struct Project {
  explicit Project(std::size_t commits) : ns(commits + 1, 100) {}

  void slow_down(std::size_t commit, double factor) {
    for (; commit < ns.size(); ++commit) ns[commit] *= factor;
  }

  Verdict answer(const Question& question) {
    built.insert({question.from, question.to});
    if (broken.contains(question.to)) throw InputError("no");
    const RowKey key{"a", "b", "c"};
    if (lacking.contains(question.to))
      return {{{key, {{Metric::presence, Outcome::failed, Reason::vanished}}}}};
    const double ratio = ns[question.to] / ns[question.from];
    const double threshold = question.rows.empty() ? Policy().threshold : Policy().step_threshold;
    const Outcome outcome = std::abs(std::log(ratio)) < threshold ? Outcome::unchanged
                            : ratio > 1                           ? Outcome::failed
                                                                  : Outcome::improved;
    const TimeChange time{ns[question.from], ns[question.to], {ratio}, threshold};
    return {{{key, {{.metric = Metric::time, .outcome = outcome, .time = time}}}}};
  }

  Steps steps() {
    history = bisect(std::vector<Commit>(ns.size()),
                     [&](const Question& question) { return answer(question); }, {});
    Steps found;
    for (const Change& change : history.changes) found.emplace_back(change.from, change.to);
    return found;
  }

  std::vector<double> ns;
  std::set<std::size_t> broken;
  std::set<std::size_t> lacking;
  std::set<std::size_t> built;
  History history;
};

TEST(Bisection, BuildsGrowWithTheLogarithmOfTheRange) {
  for (const std::size_t commit : {1, 337, 1024}) {
    Project project(1024);
    project.slow_down(commit, 1.3);
    EXPECT_EQ(project.steps(), (Steps{{commit - 1, commit}}));
    EXPECT_EQ(project.built.size(), 12);
    for (const auto& [place, reading] : project.history.readings.begin()->second)
      EXPECT_NEAR(*reading.ns, project.ns[place], 1e-9);
  }
}

TEST(Bisection, StepsThatEachPassTheGateAreFound) {
  Project project(100);
  for (const std::size_t commit : {7, 8, 61}) project.slow_down(commit, 1.02);
  EXPECT_EQ(project.steps(), (Steps{{6, 7}, {7, 8}, {60, 61}}));
}

TEST(Bisection, WhatIsUnchangedFromEndToEndNeedsTwoBuilds) {
  Project project(100);
  project.slow_down(50, 1.01);
  EXPECT_EQ(project.steps(), Steps{});
  EXPECT_EQ(project.built.size(), 2);
}

TEST(Bisection, CommitsThatDoNotBuildOrLackTheRowArePassedOver) {
  for (const auto unusable : {&Project::broken, &Project::lacking}) {
    Project project(16);
    project.slow_down(8, 2);
    project.slow_down(13, 2);
    project.*unusable = {7, 8};
    EXPECT_EQ(project.steps(), (Steps{{6, 9}, {12, 13}}));
    EXPECT_EQ(project.history.passed_over.size(), project.broken.size());
  }
}

TEST(Bisection, ADriftIsNotBlamedOnOneCommit) {
  Project project(8);
  for (std::size_t commit = 1; commit <= 8; ++commit) project.slow_down(commit, 1.004);
  EXPECT_EQ(project.steps(), (Steps{{0, 4}, {4, 8}}));
  EXPECT_TRUE(project.history.changes[0].is_spread);
}

}  // namespace
}  // namespace percycle::harness
