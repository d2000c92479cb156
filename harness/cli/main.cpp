#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "cli/options.hpp"
#include "cli/progress.hpp"
#include "documents/wording.hpp"
#include "process/signals.hpp"

namespace {

using namespace percycle::harness;

ExitStatus end_with(ExitStatus status, std::string_view message) {
  tell(fmt::format("harness: {}", message));
  return status;
}

constexpr const char* out_of_memory =
    "harness: out of memory; select fewer rows, or raise the limit with 'ulimit -v'\n";

// The JSON library allocates in its destructors, from which no exception gets out.
[[noreturn]] void terminate() try {
  if (std::current_exception()) throw;
  std::abort();
} catch (const std::bad_alloc&) {
  std::fputs(out_of_memory, stderr);
  std::_Exit(bad_input);
} catch (...) {
  std::abort();
}

}  // namespace

int main(int argc, char** argv) try {
  std::set_terminate(terminate);
  prepare_streams();
  const std::optional<Options> options = parse_command_line(argc, argv);
  return options ? options->command(*options) : fine;
} catch (const Interrupted&) {
  return end_with(interrupted, "interrupted");
} catch (const BuildFailed& failed) {
  for (const std::string& line : failed.end_of_log) tell(line);
  return end_with(bad_input, failed.what());
} catch (const percycle::reports::InputError& error) {
  return end_with(bad_input, error.what());
} catch (const std::system_error& error) {
  const bool lacks_files = error.code() == std::errc::too_many_files_open;
  return end_with(bad_input,
                  fmt::format("{}{}", error.what(), lacks_files ? "; raise the limit with 'ulimit -n'" : ""));
} catch (const std::bad_alloc&) {
  std::fputs(out_of_memory, stderr);
  return bad_input;
} catch (const percycle::reports::ScenarioEnded& helper) {
  return end_with(bad_input, "a helper program " + percycle::reports::in_words(helper.ending));
} catch (const std::exception& error) {
  return end_with(
      internal_error,
      fmt::format("internal error, which is Percycle's fault and not your input's: {}", error.what()));
}
