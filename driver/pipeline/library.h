#pragma once

#include <functional>
#include <set>
#include <vector>

#include "driver/pipeline/routes.h"

// What the search for faults adds to a job's results, and what it takes away.
namespace vramfit::pipeline {

/// Many calls lead to one faulty line, and each instance of a template does.
class SeenFaults {
 public:
  bool is_new(const Finding& finding);
  void drop_repeats(Findings& findings);

 private:
  std::set<std::tuple<std::string, std::string, unsigned, std::string>> seen_;
};

/// Gives the program's result the faults of the functions that `executor` has not followed.
void add_unreached_faults(const Program& program, const Job& job, const Route& route,
                          Executor& executor, Result& result, Monitor& monitor);

/// Gives each fault of a library to one of its entries. `analyse` makes the result for a function
/// that has a fault and is no entry yet.
void add_library_faults(const Program& program, const Job& job, std::vector<Result>& results,
                        const std::function<Result(const Route&)>& analyse, Monitor& monitor);

}  // namespace vramfit::pipeline
