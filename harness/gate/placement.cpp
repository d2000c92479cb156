#include "gate/placement.hpp"

#include <algorithm>
#include <future>
#include <set>
#include <sstream>
#include <utility>

#include "measure/instructions.hpp"
#include "suite/elf_file.hpp"

namespace percycle::harness {
namespace {

struct ExecutedCode {
  std::map<std::string, std::uint64_t> runs_by_opcode;
  std::set<std::uint64_t> addresses;
  double branches_per_cycle = 0;
  std::uint64_t syscalls = 0;
  std::uint64_t mishaps = 0;  // data cache misses and mispredicted branches
};

// Callgrind's cost lines are "ADDRESS INSTRUCTIONS ...", under the "ob=" line of their file.
std::map<std::string, std::map<std::uint64_t, std::uint64_t>> runs_by_address(const std::string& dumps) {
  std::map<std::string, std::map<std::uint64_t, std::uint64_t>> files;
  std::istringstream lines(dumps);
  std::string file;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("ob=")) file = line.substr(3);
    if (line.starts_with("calls="))
      std::getline(lines, line);  // the callee's cost, again
    else if (line.starts_with("0x")) {
      std::uint64_t address = 0;
      std::uint64_t runs = 0;
      std::istringstream(line) >> std::hex >> address >> std::dec >> runs;
      files[file][address] += runs;
    }
  }
  return files;
}

// An x86 instruction's first bytes say what it does. From five bytes on, its last four may be an address.
std::size_t opcode_length(std::uint64_t distance_to_next) {
  if (distance_to_next > 15) return 1;
  return std::min<std::size_t>(distance_to_next >= 5 ? distance_to_next - 4 : distance_to_next, 3);
}

ExecutedCode executed_by(const Cell& cell, std::uint64_t cycles) {
  const CallgrindRun run =
      run_under_callgrind(cell, cycles,
                          {"--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no",
                           "--collect-systime=yes", "--branch-sim=yes", "--cache-sim=yes", "--I1=32768,8,64",
                           "--D1=32768,8,64", "--LL=1048576,16,64"});
  ExecutedCode code;
  code.branches_per_cycle = reports::per_cycle(run.total("Bc") + run.total("Bi"), run.cycles);
  code.syscalls = run.total("sysCount");
  for (const char* event : {"D1mr", "D1mw", "DLmr", "DLmw", "Bcm", "Bim"}) code.mishaps += run.total(event);
  for (const auto& [file, runs] : runs_by_address(run.dumps)) {
    if (!fs::exists(file)) continue;
    const ElfFile elf(file);
    for (auto instruction = runs.begin(); instruction != runs.end(); ++instruction) {
      const auto [address, count] = *instruction;
      const auto next = std::next(instruction);
      const std::size_t length =
          opcode_length(next == runs.end() ? ~std::uint64_t{0} : next->first - address);
      code.runs_by_opcode[std::string(elf.code_at(address).substr(0, length))] += count;
      if (count * 2 >= cycles) code.addresses.insert(address);
    }
  }
  return code;
}

}  // namespace

bool only_moved(const Cell& old, const Cell& now, double old_ns, double ratio) try {
  if (old.row.threaded || now.row.threaded || now.target.scenario.manual_time) return false;
  const std::uint64_t cycles = old.round_cycles(0.003, 10'000);
  auto meanwhile = std::async(std::launch::async, executed_by, std::cref(old), cycles);
  ExecutedCode after = executed_by(now, cycles);
  const ExecutedCode before = meanwhile.get();

  std::uint64_t instructions = 0;
  std::uint64_t different = 0;
  for (const auto& [opcode, runs] : before.runs_by_opcode) {
    const std::uint64_t other = std::exchange(after.runs_by_opcode[opcode], 0);
    instructions += runs;
    different += std::max(runs, other) - std::min(runs, other);
  }
  for (const auto& [opcode, runs] : after.runs_by_opcode) different += runs;
  const bool same_code = different <= std::min(instructions / 1000, cycles / 2);
  const bool same_mishaps = after.mishaps <= before.mishaps + before.mishaps / 50 + instructions / 2000;
  // A jump to an awkward address costs a processor cycle or two. More than that has another cause.
  const bool explained = old_ns * (ratio - 1) <= 0.75 * after.branches_per_cycle;
  // Callgrind cannot see what the kernel does or waits for.
  return same_code && explained && same_mishaps && after.syscalls == 0 && before.addresses != after.addresses;
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace percycle::harness
