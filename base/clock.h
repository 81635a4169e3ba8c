#pragma once

#include "base/time.h"

// Within a process every Time is on steady_now()'s timeline, which never steps, unless its comment
// says otherwise. Whatever is stored, sent or shown is on the wall clock, which NTP may correct at
// any moment. These convert at that edge, on any thread.
namespace gslb {

// A smaller step of the wall clock is not followed, so that between steps a time converts to the
// same value every time.
inline constexpr Duration kLeastClockStep = 10ms;

// How far the wall clock has been stepped since the process began: forwards if positive.
Duration clock_step();

// kNever and the zero that stands for "not yet" stay as they are.
Time to_wall(Time steady, Duration step = clock_step());
Time to_steady(Time wall, Duration step = clock_step());

}  // namespace gslb
