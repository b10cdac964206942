#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/exec/execute.h"
#include "analyzer/frontend/compile.h"
#include "analyzer/program/declared_functions.h"
#include "analyzer/support/input_error.h"
#include "report/result/report.h"

namespace vramfit {

namespace bloat {
struct CpuPath;
}

namespace verifier {
struct Recording;
}

/// One way to run a program.
struct Scenario {
  std::string name = "program";
  Target target;
  /// Without the program's name. Empty where they are unknown.
  std::optional<std::vector<std::string>> arguments;
  Budgets budgets;
  std::string entry{};  ///< Empty for `main`, or without one for every function that allocates.
  InputValues settings{};
  std::string input_folder{};  ///< The files under it are read. Empty for none.
  /// The functions that are the two paths to compare. Either may be empty.
  std::string cpu_entry{};
  std::string gpu_entry{};
  /// The CPU path as a run of its own, from `analyse_cpu_path`.
  std::shared_ptr<const bloat::CpuPath> cpu_path{};
  std::vector<DeclaredFunction> declared{};
  bool explains = false;  ///< Fills in `Result::explanation`.
  std::shared_ptr<const verifier::Recording> measured{};
};

/// `Scenario::settings` has a name that no input has.
class UnknownInput : public InputError {
 public:
  UnknownInput(const std::string& message, std::string name)
      : InputError(message), name_(std::move(name)) {}
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// From `entry`, or from `main` if that is empty. The request refers to the scenario's target.
ExecutionRequest request_for(const Scenario& scenario, const std::string& entry);
/// Compiles the files, and links in the bodies that the models rely on. Throws `InputError`.
Program load_program(CompileRequest request);
/// Executes the program once, sizes what it does on the target, and runs the rules. Throws
/// `InputError`.
Result analyse(const Program& program, const Scenario& scenario);
/// The same with formulas, and for a library once for each entry. Throws `InputError`.
std::vector<Result> analyse_fully(const Program& program, const Scenario& scenario);
/// What a run holds of the host's memory: in its `cpu_entry`, or else in all. Throws `InputError`.
std::shared_ptr<const bloat::CpuPath> analyse_cpu_path(const Program& program,
                                                       const Scenario& scenario);
/// Brings the verdict and the cards that fit into line with the findings.
void settle_verdict(Result& result);

}  // namespace vramfit
