#pragma once

namespace percycle::probe {

/// Leaves the heap as it would be in any other start of any other build: without small free blocks, and with
/// its next block at the start of a page. What an accident leaves there, such as the length of a path, moves
/// a vectorised loop by 40%, and changes how many instructions malloc takes.
void level_heap();

}  // namespace percycle::probe
