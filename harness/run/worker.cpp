#include "run/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "model/storage.hpp"
#include "probe/wire.hpp"
#include "process/resources.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

using reports::Cause;
using reports::Instrument;
using reports::ScenarioEnded;

constexpr Seconds leftover_patience{2};
constexpr int most_batches = 10'000;

}  // namespace

// Out of the way of the numbers that a program expects for its own files.
int channel_descriptor() { return static_cast<int>(std::min<std::uint64_t>(200, open_file_limit() / 2)); }

Command command_for(const Binary& binary, const Allocator& allocator, Instrument instrument,
                    const Workplace& workplace) {
  const bool simulated = instrument == Instrument::instructions;
  // Our libraries go by name, because LD_PRELOAD cannot hold a path with a space.
  std::vector<std::string> preloads{
      probe_file(binary.has_regions ? "libpercycle_regions.so" : "libpercycle_agent.so").filename()};
  if (binary.replaces_allocation) preloads.push_back(fs::absolute(binary.file));
  if (instrument == Instrument::counter || instrument == Instrument::stacks)
    preloads.push_back(probe_file("libpercycle_counter.so").filename());
  if (instrument == Instrument::sampler) preloads.push_back(probe_file("libpercycle_sampler.so").filename());
  // Instructions are exact, so they are those of the allocator as it is.
  if (!allocator.backend->repairs.empty() && !simulated) preloads.emplace_back(allocator.backend->repairs);
  if (!allocator.library.empty()) preloads.push_back(allocator.library);
  preloads.insert(preloads.end(), binary.preloads.begin(), binary.preloads.end());

  Command command{
      simulated ? callgrind_command(workplace) : std::vector<std::string>{},
      {prefixed("LD_PRELOAD", fmt::to_string(fmt::join(preloads, ":"))),
       {probe::preload_variable, environment_variable("LD_PRELOAD")},
       prefixed("LD_LIBRARY_PATH",
                (home() / "probe").string() + (binary.library_path.empty() ? "" : ":") + binary.library_path),
       // Room for a plugin that links jemalloc, or is built with initial-exec thread_locals.
       prefixed("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=8192"),
       {probe::parent_variable, std::to_string(getpid())},
       {probe::channel_variable, std::to_string(channel_descriptor())},
       {probe::token_variable, workplace.token()}}};
  command.arguments.insert(command.arguments.end(), binary.command.begin(), binary.command.end());
  command.folder = binary.folder;
  return command;
}

void require_backend(const fs::path& malloc_library, const Allocator& allocator) {
  if (!malloc_library.filename().string().starts_with(allocator.backend->file_prefix))
    throw ScenarioEnded({Cause::wrong_malloc, malloc_library});
}

Workplace::Workplace(Seconds timeout) : timeout_(timeout) {
  reports::replace_file(token(), "");
  // Forks become our own children.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void Workplace::wait_for_token() const {
  const int descriptor = open(token().c_str(), O_RDONLY | O_CLOEXEC);
  const Clock::time_point start = Clock::now();
  while (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (Clock::now() - start > leftover_patience) {
      reports::replace_file(token(), "");
      break;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  close(descriptor);
}

Worker::Worker(const Binary& binary, const Allocator& allocator, Instrument instrument,
               const Workplace& workplace)
    : Worker(command_for(binary, allocator, instrument, workplace),
             workplace.timeout() * (instrument == Instrument::instructions ? tool_patience : 1)) {}

Worker::Worker(const Command& command, Seconds timeout)
    : timeout_(timeout), child_(command, channel_descriptor()) {}

Worker::Worker(Worker& original, int cpu)
    : timeout_(original.timeout_), child_([&](const Child::Ends& ends) {
        probe::send_message(original.child_.socket(), probe::Request{.kind = Kind::fork, .cpu = cpu});
        probe::send_descriptors(original.child_.socket(), ends);
        original.receive(std::max(original.timeout_, Seconds(10)));
      }) {
  child_.adopt(receive(std::max(timeout_, Seconds(10))).process);
}

probe::Reply Worker::ask(const probe::Request& request, Seconds timeout) {
  probe::send_message(child_.socket(), request);
  return receive(timeout);
}

probe::Reply Worker::receive(Seconds timeout) {
  child_.allow(timeout);
  std::optional<probe::Reply> reply = probe::receive_message<probe::Reply>(
      [&](void* buffer, std::size_t size) { return child_.read(buffer, size); });
  if (!reply) throw ScenarioEnded(child_.ending());
  claims_ = claims_ || reply->claims;
  // It must get to remove its lock files.
  if (claims_) child_.allow_for_exit(timeout_);
  if (reply->ended) throw ScenarioEnded(reply->ending);
  return std::move(*reply);
}

Listing list_scenarios(const Binary& binary, const Allocator& allocator, const Workplace& workplace) {
  // A program that lacks an argument says so on either stream.
  Command command = command_for(binary, allocator, Instrument::clock, workplace);
  command.hears_stdout = true;
  Worker worker(command, workplace.timeout());
  Listing listing;
  for (int batch = 0; batch < most_batches; ++batch) {
    std::ranges::move(worker.ask_patiently(Worker::Kind::list).scenarios,
                      std::back_inserter(listing.scenarios));
    try {
      worker.ask_patiently(Worker::Kind::next_batch);
    } catch (const ScenarioEnded& end) {
      if (end.ending.cause != Cause::exited || end.ending.number != 0) listing.cut_short = end.ending;
      return listing;
    }
  }
  throw reports::InputError(fmt::format("{} calls RunSpecifiedBenchmarks more than the limit of {} times",
                                        binary.file.string(), most_batches));
}

}  // namespace percycle::harness
