#include "driver/pipeline/analysis.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "analyzer/advice/cpu_comparison.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/library/call_formulas.h"
#include "analyzer/models/models.h"
#include "analyzer/scaling/input_study.h"
#include "analyzer/support/input_error.h"
#include "driver/pipeline/default_run.h"
#include "driver/pipeline/explain.h"
#include "driver/pipeline/library.h"
#include "driver/pipeline/measured.h"
#include "driver/pipeline/ranks.h"

namespace vramfit::pipeline {
namespace {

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

Result result_of(InputStudy& study, const Job& job, const Route& route) {
  const Target& target = job.target;
  Result result;
  result.name = route.name;
  result.target = target;
  // Some of a route's own settings may name inputs that no execution has met yet.
  if (route.settings != job.run.inputs) study.input_names();
  result.footprint = study.execute(route.settings);
  if (target.os == Os::Windows) {
    result.footprint.assumptions.emplace_back(
        "`long` has 32 bits in the program's own code, and 64 in the system's headers");
  }
  if (!job.request->configuration.functions.empty()) {
    result.footprint.assumptions.emplace_back(
        "the functions that vramfit.toml declares do what it says");
  }
  if (std::ranges::any_of(route.request.choices.tensors,
                          [](const auto& each) { return !each.second.is_given; })) {
    result.footprint.assumptions.emplace_back(
        "tensors are contiguous, need no gradient, and are as shown; --tensor gives others");
  }
  result.estimate = study.latest_estimate();
  return result;
}

void add_comparison(const Program& program, const Job& job, const Route& route, Result& result) {
  explain(program, job, route, result);
  // The comparison needs the formulas, which come after the rules.
  const auto& comparison = result.comparison;
  if (!comparison || (comparison->cpu.peak.max && !advice::is_bloated(*comparison, result.target)))
    return;
  std::ranges::copy_if(
      check_rules({result.footprint, result.estimate, result.target, result.comparison.get()}),
      std::back_inserter(result.findings),
      [](const Finding& finding) { return rule_named(finding.rule).needs_cpu_path; });
  sort_by_severity(result.findings);
}

void add_call_summary(const Route& route, Executor& executor, Result& result) {
  const Footprint& footprint = result.footprint;
  const auto is_too_heavy = [&](const Allocation& request) {
    return std::ranges::any_of(symbols_of(request.bytes), [&](const Expr& each) {
      return footprint.causes[each.symbol().cause].kind == Cause::Kind::Approximation;
    });
  };
  if (std::ranges::none_of(footprint.allocations, is_too_heavy))
    return add_call_formulas(footprint, result.target, result.formulas);
  // Without the cases for negative inputs, a size may be light enough to follow.
  ExecutionRequest positive = route.request;
  positive.choices.rest = InputChoices::Rest::Given;
  positive.choices.fixed = route.settings;
  positive.records_uses = false;
  add_call_formulas(executor.run(std::move(positive)).footprint, result.target, result.formulas);
}

Result analyse_route(const Program& program, const Job& job, const Route& route, InputStudy& study,
                     Monitor& monitor) {
  monitor.enter(Phase::Execute);
  Result result = result_of(study, job, route);
  monitor.enter(Phase::Rules);
  result.findings = findings_of(result);
  apply_findings(result);
  if (!route.request.is_library())
    add_unreached_faults(program, job, route, study.executor(), result, monitor);
  monitor.enter(Phase::Formulas);
  result.formulas = study.formulas(result.footprint, result.estimate);
  if (result.footprint.library) add_call_summary(route, study.executor(), result);
  result.formulas.tensors = route.request.choices.tensors;
  result.formulas.copies = route.copies;
  if (const auto& defaults = study.exceeding_defaults()) warn_of_default_run(*defaults, result);
  if (job.run.stats)
    monitor.add({result.name, job.scenario, job.target.device.name, to_string(study.stats())});
  monitor.enter(Phase::Compare);
  if (job.request->measured) fill_in(result, job);
  add_comparison(program, job, route, result);
  return result;
}

}  // namespace

void apply_findings(Result& result) {
  const auto voids_sizes = [](const Finding& each) { return rule_named(each.rule).voids_sizes; };
  if (std::ranges::any_of(result.findings, voids_sizes)) {
    revise_verdict(result.estimate, Evidence::SizeOverflows);
  } else {
    result.devices_that_fit = devices_that_fit(result.estimate, result.target);
  }
}

Program load_program(CompileRequest sources, Monitor& monitor) {
  monitor.enter(Phase::Compile);
  monitor.count_files(sources);
  sources.libraries = runtime_libraries();
  return compile(monitor.watching(std::move(sources)));
}

std::vector<Result> analyse_job(const Program& program, const Job& job, Monitor& monitor) {
  monitor.enter(Phase::Execute);
  declare_functions(program, job.request->configuration.functions);
  std::vector<Route> routes = routes_of(program, job);
  for (Route& route : routes) route = with_tensors(program, std::move(route));
  std::list<InputStudy> studies;
  for (const Route& route : routes) studies.emplace_back(program, route.request);
  check_settings(studies, job.run.inputs);
  std::vector<Result> results;
  for (const Route& route : routes) {
    results.push_back(analyse_route(program, job, route, studies.front(), monitor));
    studies.pop_front();
  }
  if (routes.empty() || (routes.front().request.is_library() && job.run.gpu_entry.empty())) {
    const auto analyse = [&](const Route& plain) {
      const Route route = with_tensors(program, plain);
      InputStudy study(program, route.request);
      return analyse_route(program, job, route, study, monitor);
    };
    add_library_faults(program, job, results, analyse, monitor);
  }
  return results;
}

}  // namespace vramfit::pipeline
