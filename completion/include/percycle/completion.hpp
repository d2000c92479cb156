// The completion library, but for the bridges in <percycle/asio.hpp>. docs/completion.md is the guide.
#pragma once

#include "percycle/completion/asio.hpp"
#include "percycle/completion/combinators.hpp"
#include "percycle/completion/future.hpp"
#include "percycle/completion/memory.hpp"
#include "percycle/completion/run_loop.hpp"
#include "percycle/completion/scheduling.hpp"
#include "percycle/completion/scope.hpp"
#include "percycle/completion/source.hpp"
#include "percycle/completion/stopping.hpp"
#include "percycle/completion/task.hpp"
#include "percycle/completion/thread_pool.hpp"
#include "percycle/completion/when.hpp"
