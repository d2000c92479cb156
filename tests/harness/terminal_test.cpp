#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <random>
#include <sstream>

#include "documents/text.hpp"
#include "renderers/render.hpp"
#include "renderers/terminal_text.hpp"

namespace percycle::reports {
namespace {

Row timed(const std::string& name, double ns) {
  return {.key = {name, "release", "glibc"}, .time = Estimate{ns}};
}

std::string table_of(const Results& results, const std::string& reference = "") {
  return to_terminal(describe(results, reference), {});
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

TEST(Terminal, CyclesAreShownWithoutTrailingZeros) {
  for (const auto& [cycles, text] :
       {std::pair(41'970'000U, " 42M"), {1'500'000, " 1.5M"}, {3'001'000, " 3M"}, {100, " 100"}}) {
    Row row = timed("a", 1);
    row.counts = Counts{.cycles = cycles};
    EXPECT_NE(table_of({.rows = {row}}).find(text + std::string("\n")), std::string::npos) << cycles;
  }
}

TEST(Terminal, AnyTableFitsAndKeepsEveryNameAndLabelWhole) {
  std::mt19937 random(12);
  const auto words = [&](std::size_t most) {
    std::string text;
    for (std::size_t left = random() % most; left > 0; --left)
      text += std::array{"a", "b", "_", "한", " "}.at(random() % 5);
    return text;
  };
  for (int trial = 0; trial < 200; ++trial) {
    Results results;
    for (int i = 0; i < 5; ++i) {
      Row& row =
          results.rows.emplace_back(timed(words(1 + trial) + std::to_string(i), std::exp(random() % 25)));
      row.label = words(1 + trial / 2);
      row.counts = Counts{1, random() % 1000, random()};
      for (int counter = 0; counter < trial % 7; ++counter)
        row.counters["counter_" + std::to_string(counter)] = static_cast<double>(random());
    }
    const std::size_t width = 40 + random() % 100;
    const std::string table = to_terminal(describe(results), {false, width});
    std::istringstream lines(table);
    for (std::string line; std::getline(lines, line);) ASSERT_LE(display_width(line), width) << table;
    for (const Row& row : results.rows) {
      for (const std::string& text : {row.key.scenario, row.label, grouped(row.counts->bytes)})
        ASSERT_NE(without_spaces(table).find(without_spaces(text)), std::string::npos) << text << '\n'
                                                                                       << table;
    }
  }
}

TEST(Terminal, TimesAreScaledUnlessTheAuthorChoseAUnit) {
  EXPECT_EQ(duration(1'000'097'003), "1.00 s");
  EXPECT_EQ(duration(999.7), "1.00 µs");
  EXPECT_EQ(duration(99.97), "100 ns");
  Row row = timed("a", 1500);
  row.unit = TimeUnit::ms;
  EXPECT_NE(table_of({.rows = {row}}).find("0.00150 ms"), std::string::npos);
}

TEST(Terminal, CountersKeepTheirBaseAndTheirClock) {
  Row row = timed("a", 2e6);
  row.cpu_ns = 1e4;
  row.counters = {
      {"bytes_per_second", 3221225472.0}, {"latency", 9.61e-6}, {"requests", 1500}, {"table", 1 << 20U}};
  row.units = {
      {"latency", {true, true, false, true}}, {"requests", {.rate = true}}, {"table", {.binary = true}}};
  const std::string table = table_of({.rows = {row}});
  for (const char* text : {"10.0 µs", "3 GiB/CPU-s", "9.61 µs CPU", "1.50 k/s", "1 Mi"})
    EXPECT_NE(table.find(text), std::string::npos) << text << table;
}

TEST(Terminal, WhatAllRowsShareStandsOnce) {
  Results results;
  for (int i = 0; i < 9; ++i) {
    Row& row = results.rows.emplace_back(timed("a" + std::to_string(i), 5));
    row.counts = Counts{10, 10, 12340};
    row.warnings = {"it was " + std::to_string(i) + "% busy"};
  }
  const std::string table = table_of(results);
  for (const char* text : {"1,234", "busy"}) EXPECT_EQ(table.find(text), table.rfind(text)) << table;
  EXPECT_NE(table.find("In every row: B/cycle 1,234"), std::string::npos);
}

TEST(Terminal, AnyRowOrFamilyCanBeTheBaseline) {
  const Results results{
      .rows = {timed("old/1", 10), timed("old/2", 40), timed("new/1", 10.01), timed("new/2", 20)}};
  const auto ratios = [&](const std::string& reference) {
    std::vector<std::string> texts;
    const Document document = describe(results, reference);
    for (const auto& lines : document.sections[0].table.groups) {
      for (const Table::Line& line : lines) texts.push_back(line.at(3).text);
    }
    return texts;
  };
  EXPECT_EQ(ratios("old"), (std::vector<std::string>{"baseline", "baseline", "same", "2.00x faster"}));
  EXPECT_EQ(ratios("old/1"), (std::vector<std::string>{"baseline", "4.00x slower", "same", "2.00x slower"}));
}

TEST(Terminal, AFamilyIsTheBaselineOnlyOfRowsWithAllItsArguments) {
  EXPECT_EQ(table_of({.rows = {timed("old/8", 10), timed("new/1000/8", 20)}}, "old").find("slower"),
            std::string::npos);
}

TEST(Terminal, CountersAreNotBrokenInside) {
  EXPECT_EQ(wrapped("a=1  bytes=1.02 k  c=3", 16, 16),
            (std::vector<std::string>{"a=1", "bytes=1.02 k", "c=3"}));
}

TEST(Terminal, BytesThatAllEscapedAreNotShownAsZero) {
  Row row = timed("a", 5);
  row.counts = Counts{.cycles = 10, .incomplete = true};
  EXPECT_NE(table_of({.rows = {row}}).find("unknown"), std::string::npos);
}

}  // namespace
}  // namespace percycle::reports
