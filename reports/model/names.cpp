#include "model/names.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace percycle::reports {

std::vector<Argument> arguments_in(std::string_view scenario) {
  std::vector<Argument> arguments;
  for (std::size_t slash = scenario.find('/'); slash != std::string_view::npos;) {
    const std::size_t start = slash + 1;
    slash = scenario.find('/', start);
    const std::string_view part = scenario.substr(start, slash - start);
    const std::size_t digits = part.rfind(':') + 1;
    const std::string_view name = part.substr(0, std::max<std::size_t>(digits, 1) - 1);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(part.data() + digits, part.data() + part.size(), value);
    if (error == std::errc() && end == part.data() + part.size() && name != "repeats" && name != "iterations")
      arguments.push_back({start + digits, part.size() - digits, name, static_cast<double>(value)});
  }
  return arguments;
}

int threads_in(std::string_view scenario) {
  const std::vector<Argument> arguments = arguments_in(scenario);
  const auto found = std::ranges::find(arguments, "threads", &Argument::name);
  return found != arguments.end() ? static_cast<int>(std::clamp(found->value, 1.0, 1e6)) : 1;
}

}  // namespace percycle::reports
