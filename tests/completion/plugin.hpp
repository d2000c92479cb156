// What plugin.cpp does for plugin_test.cpp, each with its own copy of the library's code.
#pragma once

#include "percycle/completion/future.hpp"
#include "percycle/completion/source.hpp"

struct plugin_calls {
  char* (*bulk)();
  percycle::source_and_task<int> (*make_source)();
  void (*drop)(percycle::task<int>);
  int (*block_on)(const percycle::stage<int>&);
  percycle::future<int> (*time_out)();
  percycle::thread_pool* (*common_pool)();
};
