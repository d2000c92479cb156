#include "measure/instructions.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "reports/storage.hpp"

namespace percycle::harness {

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

std::uint64_t CallgrindRun::total(const std::string& event) const {
  std::uint64_t sum = 0;
  std::size_t column = 0;
  std::istringstream lines(dumps);
  for (std::string line; std::getline(lines, line);) {
    const bool is_header = line.starts_with("events:");
    if (!is_header && !line.starts_with("summary:")) continue;
    std::istringstream stream(line);
    const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    if (is_header) column = std::ranges::find(words, event) - words.begin();
    // Zeros at the end of a line are left out.
    if (!is_header && column < words.size()) sum += std::stoull(words[column]);
  }
  return sum;
}

CallgrindRun run_under_callgrind(const Cell& cell, std::optional<std::uint64_t> cycles,
                                 const std::vector<std::string>& options) {
  const TemporaryFolder folder;
  const fs::path file = folder / "callgrind.out";
  Instruments instruments{.wrapper = {require_valgrind(), "--quiet", "--tool=callgrind", "--vgdb=no",
                                      "--fair-sched=yes", "--instr-atstart=no", "--combine-dumps=yes",
                                      "--callgrind-out-file=" + file.string()}};
  instruments.wrapper.insert(instruments.wrapper.end(), options.begin(), options.end());
  Cell slowed = cell;
  slowed.timeout *= 10;
  const std::unique_ptr<Worker> worker = slowed.launch(instruments);

  std::uint64_t length = cycles.value_or(cell.round_cycles(0.003, 10'000));
  const std::int64_t warm_up = cell.iterations_for(std::min<std::uint64_t>(length, 100));
  worker->run(warm_up);
  worker->ask({probe::Request::Kind::start_instructions});
  if (!cycles && cell.iterations_for(length) > warm_up) {
    // Pauses and threads that wait for each other are far slower here than plain code.
    const probe::Slice trial = worker->run(warm_up);
    slowed.pace = {warm_up, trial.loop_seconds};
    length = slowed.round_cycles(2, length);
  }
  // Read before the worker ends, when callgrind adds a dump of everything else.
  const auto written = [&] { return fs::exists(file) ? fs::file_size(file) : 0; };
  const std::uintmax_t before = written();
  const probe::Slice slice = worker->run(cell.iterations_for(length));
  if (written() == before) throw ScenarioEnded(reports::Status::failed, "callgrind wrote no counts");
  return {cell.cycles_in(slice), reports::read_file(file).substr(before)};
}

void count_instructions(Cell& cell, std::optional<std::uint64_t> cycles) try {
  const CallgrindRun run =
      run_under_callgrind(cell, cycles, {"--collect-bus=yes", "--collect-systime=yes", "--dump-line=no"});
  cell.row.instructions = {run.cycles, run.total("Ir"), run.total("Ge"), run.total("sysCount")};
} catch (const ScenarioEnded& ending) {
  cell.row.warnings.push_back("instructions were not counted: under valgrind it " +
                              reports::valid_utf8(ending.what()));
}

}  // namespace percycle::harness
