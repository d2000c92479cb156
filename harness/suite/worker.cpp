#include "suite/worker.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "probe/wire.hpp"

namespace percycle::harness {
namespace {

using probe::Request;
using reports::Status;

std::pair<const std::string, std::string> prefixed(const char* variable, const std::string& first) {
  const char* inherited = std::getenv(variable);
  return {variable,
          inherited == nullptr || *inherited == '\0' ? first : fmt::format("{}:{}", first, inherited)};
}

Child start(const Binary& binary, const Allocator& allocator, const Instruments& instruments) try {
  // Our libraries go by name, because LD_PRELOAD cannot hold a path with a space.
  std::vector<std::string> preloads{probe_file("libpercycle_agent.so").filename()};
  if (binary.replaces_allocation) preloads.push_back(fs::absolute(binary.file));
  if (instruments.counter) preloads.push_back(probe_file("libpercycle_counter.so").filename());
  if (allocator.repaired) preloads.emplace_back(allocator.backend->repairs);
  if (!allocator.library.empty()) preloads.push_back(allocator.library);
  preloads.insert(preloads.end(), binary.preloads.begin(), binary.preloads.end());

  Command command{instruments.wrapper,
                  {{"LD_PRELOAD", fmt::to_string(fmt::join(preloads, ":"))},
                   prefixed("LD_LIBRARY_PATH", home() / "probe"),
                   // Room for a plugin that links jemalloc, or is built with initial-exec thread_locals.
                   prefixed("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=8192"),
                   {probe::parent_variable, std::to_string(getpid())}}};
  command.arguments.insert(command.arguments.end(), binary.command.begin(), binary.command.end());
  return {command, probe::channel_descriptor};
} catch (const ChildError& error) {
  throw ScenarioEnded(Status::failed, error.what());
}

}  // namespace

Worker::Worker(const Binary& binary, const Allocator& allocator, Seconds timeout,
               const Instruments& instruments)
    : backend_(allocator.backend), timeout_(timeout), child_(start(binary, allocator, instruments)) {}

probe::Reply Worker::ask(const Request& request) try {
  child_.allow(timeout_);
  probe::send_message(child_.socket(), request);
  std::optional<probe::Reply> reply = probe::receive_message<probe::Reply>(
      [&](void* buffer, std::size_t size) { return child_.read(buffer, size); });
  if (!reply) {
    const std::optional<std::string> failure = child_.failure();
    throw ChildError(failure.value_or("exited with status 0 before it was done" + child_.last_words()));
  }
  if (reply->status == probe::Reply::Status::ok) return std::move(*reply);
  throw ScenarioEnded(reply->status == probe::Reply::Status::skipped ? Status::skipped : Status::failed,
                      reply->message);
} catch (const ChildError& error) {
  throw ScenarioEnded(Status::failed, error.what());
}

void Worker::select(const probe::Scenario& scenario) {
  const fs::path library = ask({.kind = Request::Kind::select, .scenario = scenario}).malloc_library;
  if (!library.filename().string().starts_with(backend_->file_prefix)) {
    throw ScenarioEnded(Status::failed, fmt::format("cannot run on {}: its malloc comes from {}",
                                                    backend_->name, library.string()));
  }
}

probe::Slice Worker::run(std::int64_t iterations) {
  return ask({.kind = Request::Kind::run, .iterations = iterations}).slice;
}

std::size_t Worker::resident_bytes() const {
  std::size_t pages = 0;
  std::size_t resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", id())) >> pages >> resident;
  return resident * getpagesize();
}

}  // namespace percycle::harness
