#pragma once

#include "driver/pipeline/routes.h"

namespace vramfit {

/// Fills in the comparison of the route's result, and its explanation if the scenario asks for one.
/// Throws `InputError`.
void explain(const Program& program, const Scenario& scenario, const Route& route, Result& result);

}  // namespace vramfit
