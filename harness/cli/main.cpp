#include <fmt/core.h>

#include "cli/options.hpp"
#include "reports/text.hpp"

int main(int argc, char** argv) try {
  using namespace percycle::harness;
  const std::optional<Options> options = parse_command_line(argc, argv);
  return options ? options->command(*options) : fine;
} catch (const percycle::harness::Interrupted&) {
  fmt::print(stderr, "harness: interrupted\n");
  return percycle::harness::interrupted;
} catch (const std::exception& error) {
  fmt::print(stderr, "harness: {}\n", percycle::reports::printable(error.what()));
  return percycle::harness::bad_input;
}
