#pragma once

namespace percycle::allocators {

/// Returns the name of the first route that was not counted exactly once, or null.
const char* self_test();

}  // namespace percycle::allocators
