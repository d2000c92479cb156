// A plugin with hidden visibility, and with more thread-local data than fits in static TLS.
#include <array>

#include "plugin.hpp"

namespace {
thread_local std::array<char, 1 << 16> bulk;
}

extern "C" [[gnu::visibility("default")]] const plugin_calls* completion_plugin() {
  static const plugin_calls calls{
      .bulk = [] { return bulk.data(); },
      .make_source = [] { return percycle::make_source<int>(); },
      .drop = [](percycle::task<int> /*unread*/) {},
      .block_on = [](const percycle::stage<int>& input) { return input.get(); },
      .time_out = [] { return percycle::future<int>().or_timeout(std::chrono::milliseconds(1)); },
      .common_pool = [] { return &percycle::common_pool(); },
  };
  return &calls;
}
