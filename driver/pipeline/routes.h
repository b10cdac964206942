#pragma once

#include <string>
#include <vector>

#include "driver/pipeline/analysis.h"

// How an execution gets to the CPU path and to the GPU path of a program.
namespace vramfit::pipeline {

/// One execution, and the name that its result goes by.
struct Route {
  std::string name;
  ExecutionRequest request;  ///< It refers to the job's target.
  InputValues settings;
  std::vector<HiddenCopy> copies{};
};

/// From `entry`, or from `main` if that is empty.
Route plain_route(const Job& job, const std::string& entry);
/// Through the job's `gpu_entry`, if it has one. Throws `InputError`.
Route gpu_route(const Program& program, const Job& job, const std::string& entry);
/// Gives the tensors that an entry takes their shapes. Throws `InputError`.
Route with_tensors(const Program& program, Route route);
/// The executions that a job asks for. Throws `InputError`.
std::vector<Route> routes_of(const Program& program, const Job& job);
/// Throws `InputError`.
Footprint follow(const Program& program, const Route& route);
/// To the job's `cpu_entry`, if it has one, with the host's heap counted. Throws `InputError`.
Route cpu_route(const Program& program, const Job& job);
/// Throws `InputError`.
advice::CpuPath follow_cpu_path(const Program& program, const Job& job, const Route& route);
/// Both in one. The host memory that a run holds: in its `cpu_entry`, or else in all. Throws
/// `InputError`.
std::shared_ptr<const advice::CpuPath> analyse_cpu_path(const Program& program, const Job& job);

}  // namespace vramfit::pipeline
