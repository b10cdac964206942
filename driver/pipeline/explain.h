#pragma once

#include "driver/pipeline/routes.h"

namespace vramfit::pipeline {

/// Fills in the comparison of the route's result, and its explanation if the job asks for one.
/// Throws `InputError`.
void explain(const Program& program, const Job& job, const Route& route, Result& result);

}  // namespace vramfit::pipeline
