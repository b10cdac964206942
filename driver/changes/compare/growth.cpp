#include "driver/changes/compare/growth.h"

#include <fmt/format.h>

#include "report/text/change_rows.h"

namespace vramfit::changes {
namespace {

using Kind = Yardstick::Kind;

constexpr double default_percent = 5;

double number(Bytes bytes) { return static_cast<double>(bytes.count()); }

std::optional<double> upper(const ByteBounds& bytes) {
  return bytes.max ? std::optional(number(*bytes.max)) : std::nullopt;
}

std::optional<Integer> usual_value(const InputSummary& input) {
  return input.value ? input.value : input.held;
}

std::optional<double> formula_at(const Yardstick& yardstick, const ProgramSummary& program) {
  const PeakSummary& peak = program.peaks.at(yardstick.peak);
  if (peak.formula.empty()) return peak.bytes.exact() ? upper(peak.bytes) : std::nullopt;
  if (!peak.formula.value) return std::nullopt;
  const Expr value = rewrite(*peak.formula.value, [&](const Expr& part) -> std::optional<Expr> {
    if (part.op() != Op::Symbol) return std::nullopt;
    const InputSummary& own = program.inputs.at(part.symbol().id);
    std::optional<Integer> chosen = usual_value(own);
    for (const InputSummary& input : yardstick.inputs) {
      if (input.held && same_input(input, program) == &own) chosen = input.held;
    }
    return chosen ? Expr(*chosen) : part;
  });
  return value.constant() ? std::optional(static_cast<double>(value.number())) : std::nullopt;
}

std::optional<Integer> largest_fit(const Yardstick& yardstick, const ProgramSummary& program) {
  const InputSummary* input = same_input(yardstick.inputs.at(0), program);
  if (input == nullptr || !input->largest_fit) return std::nullopt;
  return input->largest_fit->value;
}

/// With each input in turn at the largest value that fitted, and then with all as they are held.
std::vector<Yardstick> formula_yardsticks(const ProgramSummary& base, std::size_t peak) {
  Yardstick usual{Kind::Formula, peak, base.inputs};
  for (InputSummary& input : usual.inputs) input.held = usual_value(input);
  std::vector<Yardstick> all;
  for (std::size_t i = 0; i < base.inputs.size(); ++i) {
    const InputSummary& input = base.inputs[i];
    if (input.largest_fit && !input.value)
      all.emplace_back(usual).inputs[i].held = input.largest_fit->value;
  }
  all.push_back(std::move(usual));
  return all;
}

std::vector<Yardstick> yardsticks(const ProgramSummary& base, const ProgramSummary& head,
                                  std::size_t peak) {
  const PeakSummary& before = base.peaks.at(peak);
  const PeakSummary& after = head.peaks.at(peak);
  if (before.bytes.exact() && after.bytes.exact()) {
    // Kernels, handles and device variables count towards the total alone.
    if (peak > 0 || base.device != head.device) return {{Kind::Exact, peak}};
    return {{Kind::Exact, peak}, {Kind::Total}};
  }
  std::vector<Yardstick> all{{Kind::Ignorance, peak}};
  bool has_formulas = false;
  for (Yardstick& each : formula_yardsticks(base, peak)) {
    if (!formula_at(each, base) || !formula_at(each, head)) continue;
    has_formulas = true;
    if (before.formula != after.formula) all.push_back(std::move(each));
  }
  all.push_back({Kind::Defaults, peak});
  all.push_back({Kind::UpperBound, peak});
  // The largest fit follows from the total, which only the device peak counts towards.
  for (const InputSummary& input : base.inputs) {
    if (peak == 0 && !has_formulas) all.push_back({Kind::LargestFit, peak, {input}});
  }
  if (!before.bytes.max && !after.bytes.max) all.push_back({Kind::LowerBound, peak});
  return all;
}

std::string subject_of(const Yardstick& yardstick) {
  std::string peak = yardstick.peak == 0
                         ? "the peak"
                         : fmt::format("the {} peak", peak_kinds.at(yardstick.peak).first);
  switch (yardstick.kind) {
    case Kind::Defaults:
      return peak + " of the default run";
    case Kind::UpperBound:
      return "the upper bound of " + peak;
    case Kind::LowerBound:
      return "the lower bound of " + peak;
    case Kind::LargestFit:
      return fmt::format("the largest `{}` that fits", yardstick.inputs.at(0).name);
    case Kind::Total:
      return "the total";
    default:
      return peak;
  }
}

std::string value_text(const Yardstick& yardstick, const ProgramSummary& program) {
  if (yardstick.kind == Kind::Formula || yardstick.kind == Kind::Ignorance)
    return peak_text(program.peaks.at(yardstick.peak));
  if (yardstick.kind == Kind::Total) return to_string(program.total);
  const std::optional<double> value = measure(yardstick, program);
  if (!value) return "unknown";
  if (yardstick.kind == Kind::LargestFit) return to_string(*largest_fit(yardstick, program));
  return to_string(Bytes(static_cast<Integer>(*value)));
}

std::string knowledge_text(const Yardstick& yardstick, const ProgramSummary& base,
                           const ProgramSummary& head) {
  const std::string subject = subject_of(yardstick);
  const std::string before = value_text(yardstick, base);
  const PeakSummary& now = head.peaks.at(yardstick.peak);
  if (measure(yardstick, head) < measure(yardstick, base))
    return fmt::format("bounds {}: it was {} and is now {}", subject, before, peak_text(now));
  if (now.formula.empty())
    return fmt::format("makes {} unknown: it was {}, and now has no upper bound", subject, before);
  return fmt::format("makes {} depend on an input: it was {}, and is now {} with no upper bound",
                     subject, before, peak_text(now));
}

}  // namespace

std::optional<double> measure(const Yardstick& yardstick, const ProgramSummary& program) {
  const PeakSummary& peak = program.peaks.at(yardstick.peak);
  switch (yardstick.kind) {
    case Kind::Exact:
    case Kind::UpperBound:
      return upper(peak.bytes);
    case Kind::Ignorance:
      if (peak.bytes.max) return 0;
      return peak.formula.empty() ? 2 : 1;
    case Kind::Formula:
      return formula_at(yardstick, program);
    case Kind::Defaults:
      return program.defaults ? upper(program.defaults->peaks.at(yardstick.peak)) : std::nullopt;
    case Kind::LargestFit: {
      const std::optional<Integer> fit = largest_fit(yardstick, program);
      const auto& first = yardstick.inputs.at(0).largest_fit;
      if (!fit || !first) return std::nullopt;
      return number(program.memory.bytes) * static_cast<double>(first->value) /
             std::max(static_cast<double>(*fit), 0.5);
    }
    case Kind::LowerBound:
      return number(peak.bytes.min);
    case Kind::Total:
      break;
  }
  return upper(program.total);
}

bool passes_threshold(double before, double after, const project::GrowthThreshold& threshold) {
  if (threshold.size) return after - before > number(*threshold.size);
  if (threshold.percent) return 100 * (after - before) > before * *threshold.percent;
  return 100 * (after - before) > before * default_percent && after - before >= number(Bytes(mib));
}

std::optional<Yardstick> growth_of(const ProgramSummary& base, const ProgramSummary& head,
                                   std::size_t peak, const project::GrowthThreshold& threshold) {
  for (Yardstick& yardstick : yardsticks(base, head, peak)) {
    const std::optional<double> before = measure(yardstick, base);
    const std::optional<double> after = measure(yardstick, head);
    if (!before || !after || *after <= *before) continue;
    if (yardstick.kind == Kind::Ignorance || passes_threshold(*before, *after, threshold))
      return std::move(yardstick);
  }
  return std::nullopt;
}

std::string state_text(const Yardstick& yardstick, const ProgramSummary& program) {
  return fmt::format("{} is {}", subject_of(yardstick), value_text(yardstick, program));
}

std::string movement_text(const Yardstick& yardstick, const ProgramSummary& base,
                          const ProgramSummary& head) {
  if (yardstick.kind == Kind::Ignorance) return knowledge_text(yardstick, base, head);
  const double from = measure(yardstick, base).value_or(0);
  const double to = measure(yardstick, head).value_or(0);
  std::string before = value_text(yardstick, base);
  std::string after = value_text(yardstick, head);
  if (before == after) {
    before = fmt::format("{:.0f}", from);
    after = fmt::format("{:.0f} bytes", to);
  }
  if (before.ends_with("` bytes") && after.ends_with("` bytes")) before.erase(before.rfind(' '));
  const bool rises = (to > from) != (yardstick.kind == Kind::LargestFit);
  return fmt::format("{} {} from {} to {}", rises ? "raises" : "lowers", subject_of(yardstick),
                     before, after);
}

}  // namespace vramfit::changes
