#pragma once

#include "base/flags.h"

// Each prints its findings or its errors, and returns the exit status.
namespace gslb::ttl {

int run_model(Flags& flags);
int run_solve(Flags& flags);
int run_check(Flags& flags);
int run_sweep(Flags& flags);
int run_simulate(Flags& flags);
int run_measure(Flags& flags);

}  // namespace gslb::ttl
