#include "analyzer/scaling/input_study.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/device/catalogue.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/footprint/event_walk.h"
#include "analyzer/frontend/fortran/fortran.h"
#include "analyzer/scaling/bare_run.h"
#include "analyzer/scaling/explore.h"
#include "analyzer/scaling/first_schedule.h"
#include "analyzer/scaling/idle_variables.h"
#include "analyzer/scaling/initial_values.h"
#include "analyzer/scaling/ranks/run_ranks.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

/// How many words that are not numbers may follow the last number on a command line.
constexpr int most_further_arguments = 4;
/// Long runs on known values are worth their time for the result, but not for each value tried.
constexpr unsigned known_per_further_step = 2;
/// Each value that is tried sizes the whole footprint again.
constexpr std::size_t most_surveyed_requests = 5'000;
constexpr std::size_t most_surveyed_forks = 100;
constexpr std::ptrdiff_t most_open_extents = 3;

/// Counts the branches that no value of the inputs decides.
std::size_t open_forks(const Events& events) {
  std::size_t count = 0;
  for_each_of<Branch>(events, [&](const Branch& branch) {
    count += branch.condition.mentions(Symbol::Kind::Unknown) ? 1 : 0;
  });
  return count;
}

RefusalPlan all_refusals() { return {.elsewhere = RefusalPlan::Level::WherePossible}; }

/// Formulas are for the inputs at which no more is refused than at any other.
RefusalPlan sure_refusals_of(const Footprint& footprint) {
  RefusalPlan plan;
  for (const Refusal& refusal : footprint.refusals)
    plan.levels[refusal.call] = RefusalPlan::Level::WhereSure;
  return plan;
}

/// The rest of a header, such as its magic number, and the other members of a caller's object are
/// left to be whatever the program accepts.
bool is_one_of_many(const KnownInput& input) {
  const auto* caller = std::get_if<origins::Caller>(&input.origin);
  return is_readable_file(input.origin) || (caller != nullptr && !caller->path.empty());
}

bool is_option(const KnownInput& input) {
  return input.origin == ValueOrigin(origins::CommandLine::OneOption);
}

}  // namespace

InputStudy::InputStudy(const Program& program, ExecutionRequest request)
    : executor_(program, request.find_model),
      request_(std::move(request)),
      steps_left_(request_.budgets.steps / 2) {
  // Fortran's host arrays are checked against the host's memory.
  request_.counts_host |= request_.target.host_memory && holds_fortran(program);
  request_.counts_host |= is_integrated(request_.target.device);
}

std::set<std::size_t> InputStudy::numeric_arguments() const {
  std::set<std::size_t> places;
  for (std::size_t i = 0; request_.arguments && i < request_.arguments->size(); ++i) {
    if (number_in_argument((*request_.arguments)[i])) places.insert(i + 1);
  }
  return places;
}

std::set<std::string> InputStudy::input_names() {
  ExecutionRequest open = request_;
  open.choices.freed_arguments = numeric_arguments();
  open.choices.keeps_library_inputs = true;
  initial_values_ = initial_values(run_processes(executor_, open).footprint);
  std::set<std::string> names;
  for (const KnownInput& input : executor_.book().inputs) names.insert(input.name);
  if (!request_.arguments) names.emplace(argument_count_name);
  if (request_.target.ranks) names.emplace(world_size_name);
  return names;
}

Range InputStudy::range_of(std::string_view name) const {
  const KnownInput* input = executor_.book().find(name);
  return input != nullptr ? input->range : Range::of(0);
}

void InputStudy::apply(const std::string& name, Integer value) {
  InputChoices& choices = request_.choices;
  const KnownInput* input = executor_.book().find(name);
  const bool is_count = name == argument_count_name && input == nullptr;
  if (input == nullptr && !is_count) return;
  const Range range = is_count ? Range{1, INT16_MAX} : input->range;
  if (!range.contains(value)) {
    throw InputError(fmt::format("--set: `{}` takes a number from {} to {}, not {}", name,
                                 range.low, range.high, value));
  }
  settings_[name] = value;
  choices.argument_count =
      intersect(choices.argument_count, is_count ? Range::of(value) : input->argument_count);
  if (choices.argument_count.empty())
    throw InputError(fmt::format("--set: no command line gives `{}` beside the others", name));
  const std::size_t place = is_count ? 0 : input->position().value_or(0);
  if (request_.arguments && numeric_arguments().contains(place)) {
    std::string& word = (*request_.arguments)[place - 1];
    word = word.substr(0, number_in_argument(word).value_or(0)) + to_string(value);
  } else if (!is_count) {
    choices.fixed[name] = value;
    choices.keeps_library_inputs |= input->is_from_library;
    // An optional that is given a value has one.
    if (const std::string flag = name + ".has_value()"; executor_.book().find(flag) != nullptr)
      choices.fixed[flag] = 1;
  }
}

Footprint InputStudy::execute(const InputValues& settings) {
  for (const auto& [name, value] : settings) apply(name, value);
  const Runner run = [this](ExecutionRequest request) {
    return run_processes(executor_, std::move(request));
  };
  Execution first = run_processes(executor_, request_);
  if (auto plain = unset_idle_variables(executor_, request_, first.footprint))
    first = *std::move(plain);
  if (auto plain = unset_choices_of_space(executor_, request_, first.footprint))
    first = *std::move(plain);
  if (auto early = first_schedule(executor_, request_, first)) first = *std::move(early);
  if (auto bare = bare_run(executor_, request_, first.footprint)) first = *std::move(bare);
  SizedRun sized = follow_refusals(std::move(first), request_, all_refusals(), run);
  find_early_exit(sized, request_, run);
  usual_steps_ = sized.execution.steps;
  estimate_ = std::move(sized.estimate);
  initial_values_.merge(initial_values(sized.execution.footprint));
  return std::move(sized.execution.footprint);
}

std::optional<Execution> InputStudy::try_run(ExecutionRequest request) {
  if (steps_left_ < usual_steps_ + steps_to_start) return std::nullopt;
  request.budgets.steps = steps_left_;
  request.records_uses &= keeps_uses_;
  request.budgets.known_per_step = known_per_further_step;
  request.budgets.may_be_generous = false;
  Execution execution = run_processes(executor_, std::move(request));
  steps_left_ -= std::min(steps_left_, execution.steps + steps_to_start);
  return execution;
}

std::optional<SizedRun> InputStudy::try_sized(const ExecutionRequest& request, RefusalPlan plan) {
  std::optional<Execution> granted = try_run(request);
  if (!granted) return std::nullopt;
  bool is_cut_short = false;
  SizedRun sized =
      follow_refusals(*std::move(granted), request, std::move(plan), [&](ExecutionRequest other) {
        std::optional<Execution> execution = try_run(std::move(other));
        is_cut_short = is_cut_short || !execution;
        return execution;
      });
  return is_cut_short ? std::nullopt : std::optional(std::move(sized));
}

Range InputStudy::usual_argument_count() const {
  const Range allowed = intersect(request_.choices.argument_count, {1, unbounded});
  Range count = allowed;
  for (const KnownInput& input : executor_.book().inputs) {
    const Range own = intersect(allowed, input.argument_count);
    if (!own.empty() && own.low > count.low) count = own;
  }
  return count;
}

std::optional<Execution> InputStudy::run_main_range(ExecutionRequest& request,
                                                    const RefusalPlan& plan) {
  InputChoices& choices = request.choices;
  choices.rest = InputChoices::Rest::Given;
  std::erase_if(choices.fixed, [&](const auto& entry) {
    return entry.second >= 1 && !is_choice(executor_.book().find(entry.first)->origin);
  });
  choices.freed_arguments = numeric_arguments();
  const Range count = usual_argument_count();
  const std::vector<KnownInput>& known = executor_.book().inputs;
  choices.argument_count = std::ranges::any_of(known, is_option) && count.high > 1
                               ? intersect(count, {2, unbounded})
                               : Range::of(count.low);
  for (int attempt = 0; attempt <= most_further_arguments; ++attempt) {
    const std::size_t known_before = known.size();
    std::optional<SizedRun> sized = try_sized(request, plan);
    if (!sized) return std::nullopt;
    // A word that the program does not read as a whole number keeps its text.
    const auto is_text = [&](std::size_t place) {
      return std::ranges::count(known, place, &KnownInput::position) == 0;
    };
    if (std::erase_if(choices.freed_arguments, is_text) > 0) continue;
    // A variable that was not known to hold a number was taken to be unset.
    if (known.size() > known_before && !request.arguments) continue;
    // A CPU path is not meant to reach any GPU code.
    if (observe(sized->execution.footprint, sized->estimate).succeeds ||
        (keeps_uses_ && request.counts_host && sized->execution.succeeds))
      return std::move(sized->execution);
    if (request.arguments || choices.argument_count.high >= count.high) break;
    choices.argument_count = choices.argument_count + Range::of(1);
  }
  return std::nullopt;
}

std::optional<Footprint> InputStudy::in_symbols(InputValues& values) {
  ExecutionRequest request = request_;
  keeps_uses_ = true;
  std::optional<Execution> execution = run_main_range(request, {});
  keeps_uses_ = false;
  for (const KnownInput& input : executor_.book().inputs) {
    const InputSummary summary = summary_of(input);
    if (const std::optional<Integer> value = summary.value ? summary.value : summary.initial)
      values.try_emplace(input.name, *value);
  }
  return execution ? std::optional(std::move(execution->footprint)) : std::nullopt;
}

InputSummary InputStudy::summary_of(const KnownInput& input) const {
  InputSummary summary{.name = input.name,
                       .origin = to_string(input.origin),
                       .where = input.where,
                       .initial = input.initial};
  if (const auto found = initial_values_.find(input.name); found != initial_values_.end())
    summary.initial = summary.initial.value_or(found->second);
  // Zero or less marks a number as missing, and the program then stops or picks another.
  if (summary.initial < 1) summary.initial.reset();
  const std::size_t place = input.position().value_or(0);
  if (const auto found = settings_.find(input.name); found != settings_.end()) {
    summary.value = found->second;
  } else if (request_.arguments && numeric_arguments().contains(place)) {
    const std::string& word = (*request_.arguments)[place - 1];
    summary.value = std::stoll(word.substr(number_in_argument(word).value_or(0)));
  }
  return summary;
}

Formulas InputStudy::explore_main_range(const Footprint& footprint, const Estimate& estimate) {
  ExecutionRequest request = request_;
  std::optional<Execution> execution = run_main_range(request, sure_refusals_of(footprint));
  if (!execution || execution->footprint.allocations.size() > most_surveyed_requests) return {};
  if (open_forks(execution->footprint.events) > most_surveyed_forks) return {};
  Survey survey(std::move(execution->footprint), execution->conditions, request.target);
  const std::vector<Input>& inputs = survey.footprint().inputs;
  std::vector<Variation> variations;
  InputPoint given;
  for (std::uint32_t id = 0; id < inputs.size(); ++id) {
    const KnownInput* known = executor_.book().find(inputs[id].name);
    if (known == nullptr || (is_one_of_many(*known) && !survey.relevant().contains(id))) continue;
    variations.push_back({id, intersect(known->range, {1, unbounded}), summary_of(*known)});
    if (const auto value = variations.back().summary.value) given[id] = *value;
  }
  if (std::ranges::none_of(
          variations, [&](const Variation& each) { return survey.relevant().contains(each.id); }))
    return {};
  // Of shapes that nobody gave, a largest extent says little while many others are held at one, or
  // where the call takes nothing.
  const auto is_open = [&](const Variation& each) {
    return !each.summary.value && survey.relevant().contains(each.id);
  };
  if (std::ranges::any_of(request.choices.tensors,
                          [](const auto& each) { return !each.second.is_given; }) &&
      (std::ranges::count_if(variations, is_open) > most_open_extents ||
       estimate.device.bytes.max == Bytes()))
    return {};
  const auto run = [&](const InputPoint& point) -> std::optional<Observation> {
    if (point == given && request.arguments && footprint.refusals.empty())
      return observe(footprint, estimate);
    ExecutionRequest concrete = request;
    for (const auto& [id, value] : point) concrete.choices.fixed[inputs[id].name] = value;
    const std::optional<SizedRun> result =
        try_sized(concrete, sure_refusals_of(survey.footprint()));
    if (!result) return std::nullopt;
    return observe(result->execution.footprint, result->estimate);
  };
  Formulas formulas = explore(survey, std::move(variations), run);
  if (formulas.conditions.empty()) return formulas;
  if (footprint.refusals.size() > survey.footprint().refusals.size())
    formulas.conditions.emplace_back("the card grants these sizes");
  for (const auto& [name, value] : request.choices.fixed)
    formulas.conditions.push_back(fmt::format("{} == {}", name, value));
  if (request.arguments || !request.entry.empty()) return formulas;
  if (!executor_.book().option_loops.empty()) {
    formulas.conditions.emplace_back("no other option is given");
  } else if (request.choices.argument_count.low > 1) {
    formulas.conditions.push_back(fmt::format("argc == {}", request.choices.argument_count.low));
  }
  return formulas;
}

std::optional<DefaultRun> InputStudy::run_defaults() {
  ExecutionRequest request = request_;
  request.arguments.emplace();
  request.choices = {.rest = InputChoices::Rest::Absent};
  const std::optional<SizedRun> sized = try_sized(request, all_refusals());
  if (!sized) return std::nullopt;
  const Estimate& result = sized->estimate;
  if (result.verdict == Verdict::Exceeds) exceeding_defaults_ = sized;
  const Observation seen = observe(sized->execution.footprint, result);
  // A program that only prints how to use it has no defaults.
  if (!seen.succeeds || !result.total.max || result.total.max == Bytes()) return std::nullopt;
  return DefaultRun{result.verdict, seen.peaks, result.total};
}

Formulas InputStudy::formulas(const Footprint& footprint, const Estimate& estimate) {
  const bool is_open = !estimate.uncertainties.empty();
  const auto is_chosen = [&](const Uncertainty& each) { return is_input(each, footprint); };
  // With its arguments given and still not exact, a program will have formulas for some sizes only.
  if (request_.arguments && !std::ranges::all_of(estimate.uncertainties, is_chosen))
    steps_left_ /= 8;
  std::optional<DefaultRun> defaults;
  if (is_open && !request_.arguments && request_.entry.empty()) defaults = run_defaults();
  const bool has_inputs = (is_open && !executor_.book().inputs.empty()) || !settings_.empty() ||
                          !numeric_arguments().empty();
  // A library's call that was not followed to its end has no fit to confirm.
  const bool is_cut_short =
      footprint.library &&
      std::ranges::count(estimate.uncertainties, Uncertainty::Kind::Gap, &Uncertainty::kind) != 0;
  Formulas formulas =
      has_inputs && !is_cut_short ? explore_main_range(footprint, estimate) : Formulas();
  formulas.defaults = defaults;
  const auto add = [&](const std::string& name) {
    const KnownInput* known = executor_.book().find(name);
    if (known != nullptr && std::ranges::count(formulas.inputs, name, &InputSummary::name) == 0)
      formulas.inputs.push_back(summary_of(*known));
  };
  for (const Uncertainty& uncertainty : estimate.uncertainties) {
    if (uncertainty.kind == Uncertainty::Kind::Input) add(footprint.inputs[uncertainty.id].name);
  }
  for (const auto& [name, value] : settings_) add(name);
  if (formulas.inputs.empty() && !request_.arguments &&
      std::ranges::count(estimate.uncertainties, Uncertainty{Uncertainty::Kind::Input, 0}) != 0)
    formulas.inputs.push_back(
        {.name = footprint.inputs[0].name, .origin = to_string(footprint.inputs[0].origin)});
  return formulas;
}

}  // namespace vramfit
