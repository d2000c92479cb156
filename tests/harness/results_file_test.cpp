#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <random>

#include "documents/text.hpp"
#include "model/storage.hpp"
#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

// Every field of format 1. Stored files like this one must open, whole, for ever.
const std::string version_1 = R"({
  "format": "percycle",
  "version": 1,
  "interrupted": true,
  "shard": {"index":1,"count":2,"suite":"ab"},
  "machines": [
    {"cpu":"any"}
  ],
  "toolchains": [
    {"compiler":"GNU 12.2.0"}
  ],
  "fits": [
    {"scenario":"a","config":"release","allocator":"glibc","form":"N","coefficient_ns":2.5,"relative_rms":0.1}
  ],
  "rows": [
    {"scenario":"a/b","config":"release","allocator":"glibc","status":"failed","message":"m","warnings":["w"],"label":"l","counters":{"big":"Infinity","odd":"NaN","zero":0.0},"baseline":true,"threaded":true,"budget_bytes":0.0,"budget_allocations":1.0,"threshold_percent":5.0,"counts":{"cycles":10,"allocations":3,"bytes":9007199254740993,"net_live_bytes":-4,"peak_live_bytes":8,"cold":{"allocations":0,"bytes":0},"variation":{"allocations":{"low":0,"high":4},"bytes":{"low":1,"high":2}}},"instructions":{"cycles":5,"executed":50,"locked":0,"syscalls":1},"time":{"ns":1.5,"low":1.0,"high":2.0},"samples":[[1.0,2.0],[1.5]],"profile":{"cycles":10,"stacks":[{"allocations":3,"bytes":7,"frames":[{"function":"f","file":"f.cpp","line":3,"users":true}]}]},"toolchain":0}
  ]
}
)";

const std::string google = R"json({"context": {"num_cpus": 2}, "benchmarks": [
{"name": "a", "run_name": "a", "run_type": "iteration", "real_time": 1, "time_unit": "us", "x": NaN, "y": -Infinity},
{"name": "a", "run_name": "a", "run_type": "iteration", "real_time": 3, "time_unit": "us", "label": "NaN \" [["},
{"name": "a_stddev", "run_name": "a", "run_type": "aggregate", "aggregate_name": "stddev", "real_time": 9, "time_unit": "us"},
{"name": "b_mean", "run_name": "b", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 5, "time_unit": "ms"},
{"name": "b_median", "run_name": "b", "run_type": "aggregate", "aggregate_name": "median", "real_time": 4, "time_unit": "ms"},
{"name": "b_cv", "run_name": "b", "run_type": "aggregate", "aggregate_name": "cv", "real_time": NaN, "time_unit": "ms"},
{"name": "c_BigO", "run_name": "c", "run_type": "aggregate", "aggregate_name": "BigO", "real_coefficient": 2, "big_o": "(1)", "time_unit": "us"},
{"name": "c_RMS", "run_name": "c", "run_type": "aggregate", "aggregate_name": "RMS", "rms": 0.5},
{"name": "d", "run_name": "d", "run_type": "iteration", "error_occurred": true, "error_message": "no", "real_time": 0, "time_unit": "ns"}]})json";

std::string error_of(const std::string& text) {
  try {
    parse_results(text, "file.json");
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

// It differs only in its table of frames.
std::string version_2() {
  const std::string frame = R"({"function":"f","file":"f.cpp","line":3,"users":true})";
  return replaced(replaced(replaced(version_1, frame, "0"), ": 1,", ": 2,"), "  \"rows",
                  "  \"frames\": [\n    " + frame + "\n  ],\n  \"rows");
}

TEST(OurFormat, EachVersionOpensWhole) {
  for (const std::string& text : {version_1, version_2()})
    EXPECT_EQ(to_json(parse_results(text, "")), version_2());
}

TEST(OurFormat, ALongNameThatManyStacksHaveIsStoredOnce) {
  const Frame frame{std::string(2000, 'x')};
  const Profile profile{1, std::vector(1000, Stack{std::vector(20, frame), 1, 8})};
  EXPECT_LT(to_json({.rows = {{.key = {}, .profile = profile}}}).size(), 100'000);
}

TEST(OurFormat, DamageIsNamedWithItsPlace) {
  EXPECT_EQ(error_of(replaced(version_1, "\"cycles\":10", "\"cycles\":-1")),
            "file.json: rows[0]: counts: cycles: not a count");
  EXPECT_EQ(error_of(replaced(version_1, "\"cycles\":10", "\"cycles\":0")),
            "file.json: rows[0]: cycles is 0");
  EXPECT_EQ(error_of(replaced(version_1, "\"allocations\":3,", "")),
            "file.json: rows[0]: counts: \"allocations\" is missing");
  EXPECT_TRUE(
      error_of(replaced(version_1, ": 1,", ": 3,")).starts_with("file.json: it has format version 3"));
  EXPECT_TRUE(error_of(version_1.substr(0, 60)).starts_with("file.json: parse error at line 4, column"));
  EXPECT_EQ(error_of(std::string(100'000, '[')),
            "file.json: line 1: nested deeper than the limit of 64 levels");
}

TEST(GoogleFormat, OnlyIterationsAreSamples) {
  const Results results = parse_results(google, "");
  ASSERT_EQ(results.rows.size(), 3);
  EXPECT_EQ(results.rows[0].samples, (std::vector<std::vector<double>>{{1000}, {3000}}));
  EXPECT_TRUE(std::isnan(results.rows[0].counters.at("x")));
  EXPECT_EQ(results.rows[0].counters.at("y"), -HUGE_VAL);
  EXPECT_EQ(results.rows[0].label, "NaN \" [[");
  EXPECT_EQ(results.rows[1].time->value, 4e6);
  EXPECT_EQ(results.rows[2].status, Status::failed);
  EXPECT_TRUE(results.rows[2].samples.empty());
  EXPECT_EQ(std::pair(results.fits.at(0).coefficient_ns, *results.fits[0].relative_rms),
            std::pair(2000.0, 0.5));
}

TEST(GoogleFormat, ABomAndCrLfChangeNothing) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : google) saved += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(to_json(parse_results(saved, "")), to_json(parse_results(google, "")));
}

TEST(BothFormats, ADamagedFileIsRefusedOrRendersAndOpensAgain) {
  std::mt19937 random(3);
  int accepted = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::string text = std::array{version_1, version_2(), google}.at(trial % 3);
    text[random() % text.size()] = "0-9e\"[]{},:.N\xff"[random() % 14];
    if (error_of(text) != "no error") continue;
    ++accepted;
    const Results results = parse_results(text, "");
    EXPECT_FALSE(to_html(describe(results)).empty());
    EXPECT_EQ(error_of(to_json(results)), "no error") << text;
  }
  EXPECT_GT(accepted, 500);
}

TEST(Text, AFractionNeverLooksWholeOrZero) {
  EXPECT_EQ(amount(0.00000064), "0.00000064");
  EXPECT_EQ(amount(1000.001), "1,000.001");
  EXPECT_EQ(amount(71.999), "71.999");
  EXPECT_EQ(amount(1234567), "1,234,567");
  EXPECT_EQ(amount(0), "0");
  EXPECT_EQ(significant(-123456.7), "-123,457");
  EXPECT_EQ(nanoseconds(1e-7), "<0.01");
}

}  // namespace
}  // namespace percycle::reports
