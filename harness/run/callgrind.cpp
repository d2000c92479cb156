#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

#include "run/tools.hpp"

namespace percycle::harness {
namespace {

// Each dump has a line "events: NAME..." and a line "summary: TOTAL...", which leaves out zeros at its end.
// Each instruction that ran has a line that begins with its address.
std::map<std::string, std::uint64_t> totals_in(std::istream& dumps, std::set<std::uint64_t>& executed) {
  std::map<std::string, std::uint64_t> totals;
  std::vector<std::string> events;
  for (std::string line; std::getline(dumps, line);) {
    if (line.starts_with("0x")) executed.insert(std::stoull(line, nullptr, 16));
    const bool is_header = line.starts_with("events:");
    if (!is_header && !line.starts_with("summary:")) continue;
    std::istringstream stream(line);
    const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    if (is_header) events = words;
    for (std::size_t i = 1; !is_header && i < std::min(words.size(), events.size()); ++i)
      totals[events[i]] += std::stoull(words[i]);
  }
  return totals;
}

}  // namespace

bool has_valgrind() try {
  require_valgrind();
  return true;
} catch (const reports::InputError&) {
  return false;
}

fs::path require_valgrind() {
  const std::optional<fs::path> program = find_program("valgrind");
  if (!program)
    throw reports::InputError("counting instructions needs valgrind (Debian and Ubuntu: valgrind)");
#ifndef PERCYCLE_HAS_CALLGRIND
  throw reports::InputError(
      "this harness was built before valgrind was installed: build it again to count instructions");
#endif
  return *program;
}

std::vector<std::string> callgrind_command(const Workplace& workplace) {
  return {require_valgrind(),
          "--command-line-only=yes",  // whatever the user's .valgrindrc says
          "--quiet",
          "--tool=callgrind",
          "--vgdb=no",
          "--fair-sched=yes",
          "--instr-atstart=no",
          "--combine-dumps=yes",
          "--collect-bus=yes",
          "--collect-systime=yes",
          "--dump-line=no",
          "--dump-instr=yes",
          "--compress-pos=no",
          "--callgrind-out-file=" + workplace.file("callgrind.%p").string()};
}

reports::Recording record_instructions(Worker& worker, const probe::Request& run,
                                       const Workplace& workplace) {
  const fs::path file = workplace.file(fmt::format("callgrind.{}", worker.id()));
  worker.ask({Worker::Kind::start_instructions});
  const std::uintmax_t earlier = fs::exists(file) ? fs::file_size(file) : 0;
  reports::Recording recording{worker.ask(run).call};
  // Read before the worker ends, when callgrind adds a dump of everything else.
  std::ifstream dumps(file);
  std::map<std::string, std::uint64_t> totals =
      totals_in(dumps.seekg(static_cast<std::streamoff>(earlier)), recording.executed);
  if (!totals.contains("Ir"))
    throw reports::ScenarioEnded({reports::Cause::tool_failed, "callgrind wrote no counts"});
  recording.instructions = {0, totals["Ir"], totals["Ge"], totals["sysCount"], true};
  return recording;
}

}  // namespace percycle::harness
