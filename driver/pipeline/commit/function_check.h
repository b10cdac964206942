#pragma once

#include "analyzer/library/fault_search.h"
#include "driver/pipeline/commit/change_check.h"

namespace vramfit::pipeline {

/// The reached functions of one compilation, each called alone.
struct FunctionCheck {
  std::vector<SizeSurvey> surveys;
  Findings faults;
  std::vector<Location> functions;  ///< Where each that was compiled starts.
  std::vector<Omission> omissions;
  std::vector<StaticData> statics;
  std::set<std::string> surveyed;  ///< By name, for the other side.
  std::set<std::string> searched;
  unsigned budget_divisor = 1;
  std::set<std::string> faulty;  ///< Those of them whose trials found something.
  /// The functions that got a second survey, and the lines of the work tree that it was steered to.
  std::set<std::string> resurveyed;
  std::set<std::pair<project::FileId, unsigned>> hidden_lines;
};

struct CheckScope {
  bool wants_faults = true;
  bool takes_whole_file = false;  ///< A lost release shows in the function that allocates.
  unsigned budget_divisor = 1;
  /// The functions that other compilations have checked, to which this one's are added.
  std::set<std::pair<Location, std::string>>* done = nullptr;
};

project::FileLine line_of(project::SourceMap& map, const Location& where);

/// Of the work tree. Throws `InputError`.
FunctionCheck check_functions(const ChangeContext& context, const Job& job, CheckScope scope);
/// Gives `faults`, which are those of `head`, their fixes.
void find_fixes(const ChangeContext& context, Job job, const FunctionCheck& head, Findings& faults);
/// The same files as the base has them, without those that are new.
CompileRequest at_base(const BaseComparison& base, CompileRequest sources);
/// Of the base, for the functions of `head`. Throws `InputError`.
FunctionCheck check_base_functions(const ChangeContext& context, Job job,
                                   const FunctionCheck& head);

}  // namespace vramfit::pipeline
