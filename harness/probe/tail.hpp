// Times each cycle of a loop over percycle::each_cycle, in the pass that is made for that.
#pragma once

#include "model/scenario.hpp"

namespace percycle::probe::tail {

void begin_call(bool times_each_cycle);
/// A paused stretch is no part of its cycle.
void pause();
void resume();
/// Says whether the call had such a loop. If it was timed, adds its cycles and measures the machine's jitter.
void end_call(reports::Call& call);

}  // namespace percycle::probe::tail
