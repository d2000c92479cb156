// The whole completion library. docs/completion.md is the guide.
#pragma once

#include "percycle/completion/memory.hpp"
#include "percycle/completion/source.hpp"
#include "percycle/completion/task.hpp"
