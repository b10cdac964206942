#include "driver/pipeline/analysis.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <memory>

#include "analyzer/advice/cpu_comparison.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/models/models.h"
#include "analyzer/scaling/input_study.h"
#include "analyzer/support/input_error.h"
#include "driver/pipeline/explain.h"
#include "driver/pipeline/measured.h"
#include "rules/support/order.h"

namespace vramfit {
namespace {

class TargetMeter final : public UsageMeter {
 public:
  TargetMeter(const Footprint& footprint, const Target& target) : meter_(footprint, target) {}
  void apply(const Event& event) override { meter_.apply(event); }
  [[nodiscard]] Range bytes_in_use(unsigned gpu) const override { return meter_.bytes_in_use(gpu); }

 private:
  Meter meter_;
};

void check_settings(std::list<InputStudy>& studies, const InputValues& settings) {
  if (settings.empty()) return;
  std::set<std::string> known;
  for (InputStudy& study : studies) known.merge(study.input_names());
  for (const auto& [name, value] : settings) {
    if (known.contains(name)) continue;
    throw UnknownInput(
        fmt::format("--set: no input is named '{}'; {}", name,
                    known.empty() ? "this run reads none"
                                  : fmt::format("known: {}", fmt::join(known, ", "))),
        name);
  }
}

Result result_of(InputStudy& study, const Scenario& scenario, const Route& route) {
  const Target& target = scenario.target;
  Result result;
  result.name = route.name;
  result.target = target;
  // Some of a route's own settings may name inputs that no execution has met yet.
  if (route.settings != scenario.settings) study.input_names();
  result.footprint = study.execute(route.settings);
  if (target.os == Os::Windows) {
    result.footprint.assumptions.emplace_back(
        "`long` has 32 bits in the program's own code, but each `#if` goes as it does on Linux");
  }
  if (!scenario.declared.empty()) {
    result.footprint.assumptions.emplace_back(
        "the functions that vramfit.toml declares do what it says");
  }
  result.estimate = estimate(result.footprint, target);
  result.findings = check_rules({result.footprint, result.estimate, target});
  settle_verdict(result);
  return result;
}

void add_comparison(const Program& program, const Scenario& scenario, const Route& route,
                    Result& result) {
  explain(program, scenario, route, result);
  // The comparison needs the formulas, which come after the rules.
  const auto& comparison = result.comparison;
  if (!comparison || (comparison->cpu.peak.max && !bloat::is_bloated(*comparison, result.target)))
    return;
  std::ranges::copy_if(
      check_rules({result.footprint, result.estimate, result.target, result.comparison.get()}),
      std::back_inserter(result.findings),
      [](const Finding& finding) { return finding.rule == "cpu-bloat"; });
  result.findings = gravest_first(result.findings);
}

}  // namespace

void settle_verdict(Result& result) {
  // A size that wrapped may well fit, but the one that the program meant was never compared.
  if (std::ranges::count(result.findings, "size-overflow", &Finding::rule) != 0) {
    if (result.estimate.verdict == Verdict::Fits) result.estimate.verdict = Verdict::Unknown;
    return;
  }
  result.devices_that_fit = devices_that_fit(result.estimate, result.target);
}

ExecutionRequest request_for(const Scenario& scenario, const std::string& entry) {
  const Target& target = scenario.target;
  ExecutionRequest request;
  request.target = target;
  request.find_model = find_model;
  request.make_meter = [&target](const Footprint& footprint) {
    return std::make_unique<TargetMeter>(footprint, target);
  };
  request.program_name = scenario.name;
  request.arguments = scenario.arguments;
  request.budgets = scenario.budgets;
  request.input_folder = scenario.input_folder;
  request.records_uses = true;
  if (entry != "main") request.entry = entry;
  if (!request.entry.empty()) request.arguments.emplace();
  return request;
}

Program load_program(CompileRequest request) {
  request.libraries = runtime_libraries();
  return compile(request);
}

Result analyse(const Program& program, const Scenario& scenario) {
  declare_functions(program, scenario.declared);
  std::list<InputStudy> studies;
  const Route route = gpu_route(program, scenario, scenario.entry);
  studies.emplace_back(program, route.request);
  check_settings(studies, scenario.settings);
  Result result = result_of(studies.front(), scenario, route);
  add_comparison(program, scenario, route, result);
  return result;
}

std::vector<Result> analyse_fully(const Program& program, const Scenario& scenario) {
  declare_functions(program, scenario.declared);
  const std::vector<Route> routes = routes_of(program, scenario);
  std::list<InputStudy> studies;
  for (const Route& route : routes) studies.emplace_back(program, route.request);
  check_settings(studies, scenario.settings);
  std::vector<Result> results;
  for (const Route& route : routes) {
    Result& result = results.emplace_back(result_of(studies.front(), scenario, route));
    result.formulas = studies.front().formulas(result.footprint, result.estimate);
    if (scenario.measured) fill_in(result, scenario);
    studies.pop_front();
    add_comparison(program, scenario, route, result);
  }
  return results;
}

}  // namespace vramfit
