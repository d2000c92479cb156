#include <fmt/format.h>

#include "run/heaptrack_records.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

using reports::Cause;
using reports::ScenarioEnded;

fs::path raw_file(const Worker& worker, const Workplace& workplace) {
  return workplace.file(fmt::format("heaptrack.{}", worker.id()));
}

std::string interpret(const fs::path& raw) try {
  // Without DEBUGINFOD_URLS, symbols are not looked for on the network.
  std::string records = output_of({{require_heaptrack().interpreter}, {{"DEBUGINFOD_URLS", ""}}, raw});
  fs::remove(raw);
  return records;
} catch (const ScenarioEnded& failure) {
  throw ScenarioEnded({Cause::tool_failed, "heaptrack_interpret failed: " + failure.ending.text});
}

}  // namespace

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

void prepare_stacks(Worker& worker, const Workplace& workplace) try {
  worker.ask({.kind = Worker::Kind::prepare_stacks,
              .library = require_heaptrack().library,
              .file = raw_file(worker, workplace)});
} catch (const reports::InputError& missing) {
  throw ScenarioEnded({Cause::tool_failed, missing.what()});
}

reports::Recording record_stacks(Worker& worker, const probe::Request& run, const fs::path& binary,
                                 const Workplace& workplace) {
  worker.ask({Worker::Kind::start_stacks});
  reports::Recording recording{worker.ask(run, workplace.timeout() * tool_patience).call};
  worker.ask({Worker::Kind::stop_stacks});
  recording.heaptrack_file = interpret(raw_file(worker, workplace));
  Symbols symbols(worker.id(), binary);
  recording.stacks = stacks_in(recording.heaptrack_file, symbols);

  reports::Stack total;
  for (const reports::Stack& stack : recording.stacks) {
    total.allocations += stack.allocations;
    total.bytes += stack.bytes;
  }
  const allocators::Totals& counted = recording.call.totals;
  if (total.allocations == counted.allocations && total.bytes == counted.bytes) return recording;
  throw ScenarioEnded(
      {Cause::tool_failed, fmt::format("heaptrack has {} B in {} allocations, but the counter {} B in {}",
                                       total.bytes, total.allocations, counted.bytes, counted.allocations)});
}

}  // namespace percycle::harness
