#include "driver/pipeline/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "analyzer/advice/explanation.h"
#include "analyzer/device/catalogue.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/scaling/input_study.h"
#include "analyzer/support/lists.h"

namespace vramfit::pipeline {
namespace {

constexpr std::size_t most_varied_inputs = 3;
constexpr std::uint64_t points_on_a_curve = 12;
/// For the executions behind all the curves of a report.
constexpr std::uint64_t steps_for_curves = 30'000'000;
/// For those that seek the largest value of one input.
constexpr std::uint64_t steps_for_lowering = 30'000'000;

/// A job whose sizes are numbers.
struct Concrete {
  Job job;
  std::string inputs;  ///< What had to be chosen for that. Empty where nothing was.
};

/// Inputs that were left open take their defaults. The first that has none is as large as fits.
Concrete make_concrete(const Job& job, const Result& result) {
  Concrete concrete{job, ""};
  if (result.estimate.device.bytes.exact()) return concrete;
  std::vector<std::string> chosen;
  bool has_largest = false;
  for (const InputSummary& input : result.formulas.inputs) {
    if (input.value || !input.held) continue;
    const bool is_largest = !input.initial && input.largest_fit && input.largest_fit->value > 0 &&
                            !std::exchange(has_largest, true);
    const Integer value = is_largest ? input.largest_fit->value : *input.held;
    concrete.job.run.inputs[input.name] = value;
    chosen.push_back(fmt::format("`{}` = {}", input.name, value));
  }
  concrete.inputs = fmt::format("{}", fmt::join(chosen, ", "));
  if (chosen.empty() && result.formulas.defaults && job.run.inputs.empty()) {
    concrete.job.run.arguments.emplace();
    concrete.inputs = "no arguments";
  }
  return concrete;
}

std::vector<advice::CardFit> cards_for(const Estimate& estimate, const Target& target) {
  return mapped(devices_to_compare(target.device), [&](const DeviceProfile& device) {
    return advice::CardFit{device, total_on(device, estimate, target),
                           verdict_on(device, estimate, target)};
  });
}

/// Executes a route again, with one input at a time at other values.
class Variations {
 public:
  Variations(const Program& program, const Route& route)
      : target_(route.request.target),
        settings_(route.settings),
        study_(program, without_uses(route.request)) {
    study_.input_names();
  }

  void add(const InputSummary& input, advice::Explanation& explanation) {
    const auto set = settings_.find(input.name);
    const Integer value = set != settings_.end() ? set->second : input.value.value_or(0);
    if (value < 1) return;
    settings_[input.name] = value;
    add_lowering(input, value, explanation);
    if (!input.held || !explanation.estimate.total.max) return;
    advice::Curve curve{input.name,
                        value,
                        {{value, explanation.estimate.device.bytes, explanation.estimate.total}}};
    for (const Integer other : values_for(input, value)) {
      if (other == value || curve_steps_ > steps_for_curves) continue;
      curve_steps_ += study_.latest_steps();
      if (const auto result = at(input.name, other); result && result->total.max)
        curve.points.push_back({other, result->device.bytes, result->total});
    }
    std::ranges::sort(curve.points, {}, &advice::Curve::Point::value);
    if (curve.points.size() > 2) explanation.curves.push_back(std::move(curve));
  }

 private:
  static ExecutionRequest without_uses(ExecutionRequest request) {
    request.records_uses = false;
    return request;
  }

  /// Round numbers, which few programs refuse, up to somewhat past the value and the largest fit.
  [[nodiscard]] std::vector<Integer> values_for(const InputSummary& input, Integer value) const {
    const bool meets_limit =
        input.largest_fit && input.largest_fit->limit == LargestFit::Limit::Memory;
    Integer top = std::max(value, input.largest_fit ? input.largest_fit->value : 0);
    if (meets_limit || !input.largest_fit) top += top / 2;
    top = std::min(top, study_.range_of(input.name).high);
    if (input.first_overflow) top = std::min(top, input.first_overflow->value - 1);
    const Integer step =
        std::bit_floor(std::max<std::uint64_t>(Bytes(top).count() / points_on_a_curve, 1));
    std::vector<Integer> values;
    for (Integer each = step; each <= top; each += step) values.push_back(each);
    // A curve that runs out of steps should still span its range.
    sort_stably(values, std::greater(),
                [&](Integer each) { return (each / step) & -(each / step); });
    return values;
  }

  /// Empty where the program refuses the value, or nothing is known of its sizes there.
  std::optional<Estimate> at(const std::string& name, Integer value) {
    InputValues settings = settings_;
    settings[name] = value;
    const Footprint footprint = study_.execute(settings);
    steps_ += study_.latest_steps();
    Estimate result = estimate(footprint, target_);
    const bool fails = std::ranges::count(result.uncertainties, Uncertainty::Kind::NoSuccess,
                                          &Uncertainty::kind) != 0;
    if (advice::size_of(result.total) == 0 || fails || result.ends_early ||
        !footprint.wrapped_sizes.empty())
      return std::nullopt;
    return result;
  }

  /// Sets one bit after the other, so that a program which takes only multiples is asked for those.
  void add_lowering(const InputSummary& input, Integer value, advice::Explanation& explanation) {
    const Estimate& before = explanation.estimate;
    const bool is_bounded = before.total.max.has_value();
    if (is_bounded ? before.verdict == Verdict::Fits : before.verdict != Verdict::Exceeds) return;
    const Range range = study_.range_of(input.name);
    const std::uint64_t allowed = steps_ + steps_for_lowering;
    std::optional<Estimate> best;
    Integer largest = 0;
    const auto attempt = [&](Integer other) {
      std::optional<Estimate> result =
          other < value && range.contains(other) ? at(input.name, other) : std::nullopt;
      if (!result ||
          (is_bounded ? result->verdict != Verdict::Fits : result->verdict == Verdict::Exceeds))
        return;
      best = std::move(result);
      largest = other;
    };
    if (input.largest_fit && is_bounded) attempt(input.largest_fit->value);
    Integer bit = best ? 0 : std::bit_floor(Bytes(value).count());
    for (; bit > 0 && steps_ <= allowed; bit /= 2) attempt(largest + bit);
    if (!best || !advice::is_worth_it(before, *best)) return;
    const char* why = !is_bounded ? "where the requests that are known no longer exceed the limit"
                      : bit == 0  ? "the largest value that is shown to fit"
                                  : "which fits";
    const advice::Step step{
        advice::Step::Kind::LowerInput,
        fmt::format("lower `{}` from {} to {}, {}", input.name, value, largest, why), input.where};
    explanation.savings.ranked.push_back({{step}, best->device.bytes, best->total, best->verdict});
    advice::rank(explanation.savings.ranked);
  }

  const Target& target_;
  InputValues settings_;
  InputStudy study_;
  std::uint64_t steps_ = 0;
  std::uint64_t curve_steps_ = 0;
};

std::shared_ptr<advice::Explanation> explanation_of(const Footprint& footprint,
                                                    const Estimate& estimate, const Result& result,
                                                    const advice::SymbolicRun* symbolic) {
  const advice::Schedule schedule(footprint);
  auto explanation = std::make_shared<advice::Explanation>();
  explanation->estimate = estimate;
  explanation->holdings = advice::holdings_of(schedule, estimate);
  if (symbolic != nullptr) advice::add_growth(*symbolic, explanation->holdings);
  explanation->trees = advice::trees_of(explanation->holdings);
  explanation->timeline = advice::timeline_of(schedule, estimate);
  explanation->cards = cards_for(estimate, result.target);
  // Savings on a size that wrapped would mean nothing.
  if (footprint.wrapped_sizes.empty())
    explanation->savings =
        advice::find_savings(schedule, estimate, result.target, result.comparison.get());
  return explanation;
}

void add_variations(const Program& program, const Route& route, const Result& result,
                    advice::Explanation& explanation) {
  std::vector<InputSummary> inputs = result.formulas.inputs;
  // Where no formula says which inputs matter, any that is given may.
  const bool has_held =
      std::ranges::any_of(inputs, [](const auto& each) { return each.held.has_value(); });
  std::erase_if(inputs,
                [&](const InputSummary& each) { return has_held ? !each.held : !each.value; });
  if (inputs.empty()) return;
  inputs.resize(std::min(inputs.size(), most_varied_inputs));
  Route given = route;
  for (const InputSummary& input : inputs) {
    if (input.value) given.settings.try_emplace(input.name, *input.value);
  }
  Variations variations(program, given);
  for (const InputSummary& input : inputs) variations.add(input, explanation);
}

/// Empty where no size follows an input.
std::optional<advice::SymbolicRun> symbolic_run(const Program& program, const Route& route,
                                                const Result& result) {
  if (result.formulas.inputs.empty()) return std::nullopt;
  InputStudy study(program, route.request);
  study.input_names();
  InputValues values = route.settings;
  std::optional<Footprint> footprint = study.in_symbols(values);
  if (!footprint) return std::nullopt;
  return advice::SymbolicRun{*std::move(footprint), {values.begin(), values.end()}};
}

std::shared_ptr<const advice::CpuPath> cpu_path_for(const Program& program, Job job,
                                                    const Route& gpu, const Result& result) {
  if (job.cpu_path || job.run.cpu_entry.empty()) return job.cpu_path;
  // A path that is run as an entry takes the inputs of the other by their names.
  for (const InputSummary& input : result.formulas.inputs) {
    if (input.value) job.run.inputs.try_emplace(input.name, *input.value);
  }
  const Route route = cpu_route(program, job);
  advice::CpuPath path = follow_cpu_path(program, job, route);
  // From another start, one number may be an input of another name.
  if (route.request.entry == gpu.request.entry) {
    if (const auto symbolic = symbolic_run(program, route, result))
      advice::add_growth(*symbolic, path.holdings);
  }
  return std::make_shared<const advice::CpuPath>(std::move(path));
}

}  // namespace

void explain(const Program& program, const Job& job, const Route& route, Result& result) {
  const Target& target = job.target;
  if (job.run.cpu_entry.empty() && !job.cpu_path && !job.request->explains) {
    if (result.estimate.device.bytes.exact())
      result.comparison = advice::compare(result.footprint, result.estimate, target, nullptr, true);
    return;
  }
  // A CPU path from another scenario has its own inputs, so none may be chosen here.
  Concrete concrete = job.cpu_path ? Concrete{job, ""} : make_concrete(job, result);
  concrete.job.run.gpu_entry = route.request.focus;
  const bool is_chosen = !concrete.inputs.empty();
  const bool is_own_entry =
      route.request.entry != route.request.focus || route.request.entry.empty();
  const Route chosen = !is_chosen ? route
                                  : gpu_route(program, concrete.job,
                                              is_own_entry ? route.request.entry : job.run.entry);
  const Footprint other_footprint = is_chosen ? follow(program, chosen) : Footprint();
  const Footprint& footprint = is_chosen ? other_footprint : result.footprint;
  const Estimate sized = is_chosen ? estimate(footprint, target) : result.estimate;
  const std::optional<advice::SymbolicRun> run = symbolic_run(program, chosen, result);
  const advice::SymbolicRun* symbolic = run ? &*run : nullptr;
  if (route.request.focus == job.run.gpu_entry) {
    const auto cpu = cpu_path_for(program, concrete.job, chosen, result);
    const auto comparison = advice::compare(footprint, sized, target, cpu.get(), false, symbolic);
    if (comparison) {
      comparison->gpu_name = job.run.gpu_entry.empty() ? result.name : job.run.gpu_entry;
      comparison->inputs = concrete.inputs;
    }
    result.comparison = comparison;
  }
  if (!job.request->explains) return;
  const auto explanation = explanation_of(footprint, sized, result, symbolic);
  explanation->inputs = concrete.inputs;
  add_variations(program, chosen, result, *explanation);
  result.explanation = explanation;
}

}  // namespace vramfit::pipeline
