#pragma once

namespace percycle::probe {

/// Moves the program's own code into physical pages of this process. Otherwise every launch runs the same
/// pages of the file cache, and where those happen to lie can make one of two equal builds 20% slower for as
/// long as they are cached.
void copy_code_pages();

}  // namespace percycle::probe
