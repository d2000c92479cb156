// The seam for model checking: the model tests put a checked twin of this header on the include path.
#pragma once

#include <atomic>

namespace percycle::detail {

template <class T>
using atomic = std::atomic<T>;

}  // namespace percycle::detail
