// JSON as it is found in files, and what both formats' readers share.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "model/results.hpp"

namespace percycle::reports {

using Json = nlohmann::json;

/// Accepts what Google Benchmark writes and JSON forbids: a bare NaN or Infinity, control characters in a
/// string, and any bytes in a label. Limits nesting.
Json parse_json(std::string text);

/// A number, or the string that stands for one that is not finite.
double number_from(const Json& value);
Json number_to_json(double number);

/// Calls `read` on each element, and adds the element's place to its errors.
template <class Read>
void for_each_element(const Json& parent, const char* key, Read read) {
  const Json& list = parent.at(key);
  if (!list.is_array()) throw InputError(std::string("\"") + key + "\" is not a list");
  for (std::size_t i = 0; i < list.size(); ++i) {
    try {
      read(list[i]);
    } catch (const std::exception& error) {
      throw InputError(std::string(key) + "[" + std::to_string(i) + "]: " + error.what());
    }
  }
}

Results from_google_benchmark(const Json& file);
/// Any other name in one of its entries is a counter's.
bool is_google_benchmarks_field(const std::string& name);

}  // namespace percycle::reports
