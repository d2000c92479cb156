#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "run/tools.hpp"
#include "symbols/symbols.hpp"

namespace percycle::harness {

reports::Recording record_samples(Worker& worker, const probe::Request& run, const fs::path& binary,
                                  const Workplace& workplace) {
  const fs::path file = workplace.file(fmt::format("samples.{}", worker.id()));
  worker.ask({Worker::Kind::start_samples});
  reports::Recording recording{worker.ask(run, workplace.timeout() * tool_patience).call};
  worker.ask({.kind = Worker::Kind::stop_samples, .file = file});

  Symbols symbols(worker.id(), binary);
  std::map<std::vector<reports::Frame>, reports::Stack> by_frames;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream numbers(line);
    std::uint64_t weight = 0;
    numbers >> std::hex >> weight;
    std::vector<const Code*> stack;
    for (std::uint64_t address = 0; numbers >> address;) {
      // All but the first are return addresses, which may already belong to the next line.
      const Symbols::Place& place = symbols.at(stack.empty() ? address : address - 1);
      const reports::Frame& function = place.code.frames.back();
      if (stack.empty() && function.users && !place.code.module.starts_with("libpercycle_"))
        recording.hits.push_back({function.function.str(), place.function_address, place.address, weight});
      stack.push_back(&place.code);
    }
    by_frames[frames_of(stack)].samples += weight;
  }
  fs::remove(file);
  recording.stacks = heaviest_first(by_frames);
  return recording;
}

}  // namespace percycle::harness
