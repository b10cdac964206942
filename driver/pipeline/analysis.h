#pragma once

#include <string>
#include <vector>

#include "analyzer/support/input_error.h"
#include "driver/pipeline/monitor.h"
#include "report/result/report.h"

namespace vramfit::advice {
struct CpuPath;
}

namespace vramfit::pipeline {

/// One program of a request, in one scenario, on one device.
struct Job {
  const Request* request = nullptr;
  std::string name;
  std::string file;      ///< See `ExecutionRequest::program_file`.
  std::string scenario;  ///< Empty where the configuration names none.
  CompileRequest sources;
  Target target;
  /// The request's settings over the scenario's over the rest of the configuration.
  project::RunSettings run;
  /// The CPU path, where another scenario is that.
  std::shared_ptr<const advice::CpuPath> cpu_path;
};

/// A job sets an input that its program does not have.
class UnknownInput : public InputError {
 public:
  UnknownInput(const std::string& message, std::string name)
      : InputError(message), name_(std::move(name)) {}
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// Compiles the files, and links in the bodies that the models rely on. Throws `InputError`.
Program load_program(CompileRequest sources, Monitor& monitor);
/// Executes the program, sizes it on the target, and runs the rules. A library has a result for
/// each entry. Throws `InputError`.
std::vector<Result> analyse_job(const Program& program, const Job& job, Monitor& monitor);
/// Revises the verdict by the findings, and lists the devices that fit.
void apply_findings(Result& result);

}  // namespace vramfit::pipeline
