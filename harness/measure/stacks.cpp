#include "measure/stacks.hpp"

#include <fmt/core.h>

#include "measure/counting.hpp"
#include "measure/heaptrack_records.hpp"

namespace percycle::harness {

Heaptrack require_heaptrack() {
  if (const std::optional<fs::path> program = find_program("heaptrack")) {
    for (const char* libraries : {"lib", "lib64"}) {
      const fs::path folder = fs::canonical(*program).parent_path().parent_path() / libraries / "heaptrack";
      Heaptrack found{folder / "libheaptrack_preload.so", folder / "libexec/heaptrack_interpret"};
      if (fs::exists(found.library) && fs::exists(found.interpreter)) return found;
    }
  }
  throw reports::InputError("call stacks need heaptrack (Debian and Ubuntu: heaptrack)");
}

Recording record_stacks(const Cell& cell, std::uint64_t cycles) try {
  using Kind = probe::Request::Kind;
  const Heaptrack heaptrack = require_heaptrack();
  const TemporaryFolder folder;
  const std::string raw = folder / "heaptrack.raw";

  Recording recording;
  const std::unique_ptr<Worker> worker = cell.launch({.counter = true});
  worker->ask({.kind = Kind::prepare_stacks, .library = heaptrack.library, .file = raw});
  recording.counts = count_in(*worker, cell, cycles, [&] { worker->ask({Kind::start_stacks}); }).counts;
  worker->ask({Kind::stop_stacks});

  // Without DEBUGINFOD_URLS, symbols are not looked for on the network.
  recording.heaptrack_file = output_of({{heaptrack.interpreter}, {{"DEBUGINFOD_URLS", ""}}, raw});
  recording.profile = {recording.counts.cycles,
                       stacks_in(recording.heaptrack_file, cell.target.binary->file)};
  reports::Stack total;
  for (const reports::Stack& stack : recording.profile.stacks) {
    total.allocations += stack.allocations;
    total.bytes += stack.bytes;
  }
  if (total.allocations != recording.counts.allocations || total.bytes != recording.counts.bytes) {
    throw ScenarioEnded(
        reports::Status::failed,
        fmt::format("heaptrack recorded {} B in {} allocations, but the counter {} B in {}", total.bytes,
                    total.allocations, recording.counts.bytes, recording.counts.allocations));
  }
  return recording;
} catch (const ChildError& error) {
  throw ScenarioEnded(reports::Status::failed, fmt::format("heaptrack_interpret {}", error.what()));
}

}  // namespace percycle::harness
