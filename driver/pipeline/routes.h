#pragma once

#include <string>
#include <vector>

#include "driver/pipeline/analysis.h"

// How an execution gets to the CPU path and to the GPU path of a program.
namespace vramfit {

/// One execution, and the name that its result goes by.
struct Route {
  std::string name;
  ExecutionRequest request;  ///< It refers to the scenario's target.
  InputValues settings;
};

/// From `entry`, or from `main` if that is empty.
Route plain_route(const Scenario& scenario, const std::string& entry);
/// Through the scenario's `gpu_entry`, if it has one. Throws `InputError`.
Route gpu_route(const Program& program, const Scenario& scenario, const std::string& entry);
/// The executions that a scenario asks for. Throws `InputError`.
std::vector<Route> routes_of(const Program& program, const Scenario& scenario);
/// Throws `InputError`.
Footprint follow(const Program& program, const Route& route);

}  // namespace vramfit
