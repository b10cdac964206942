#include "driver/changes/compare/call_sizes.h"

#include <fmt/format.h>

#include <random>

#include "analyzer/footprint/event_walk.h"
#include "analyzer/library/call_formulas.h"
#include "analyzer/scaling/simplify.h"
#include "analyzer/support/lists.h"

namespace vramfit::changes {
namespace {

constexpr std::size_t longest_formula = 100;
constexpr unsigned largest_own_magnitude = 16;

std::vector<Location> places_of(const Site& site) { return mapped(site.path, &Frame::where); }

}  // namespace

Expr SharedSymbols::shared(const Expr& expr, const Footprint& footprint) {
  const Expr plain = in_usual_range(expr, footprint);
  std::vector<Expr> own = symbols_of(plain);
  std::ranges::sort(own, {}, [](const Expr& each) { return each.symbol().id; });
  std::map<std::pair<Symbol::Kind, std::uint32_t>, Expr> renamed;
  std::map<std::string, unsigned> counts;
  for (const Expr& each : own) {
    const Symbol& symbol = each.symbol();
    const Input* input =
        symbol.kind == Symbol::Kind::Input ? &footprint.inputs[symbol.id] : nullptr;
    // What has no name goes by its cause, and by its order among those with that cause.
    const Cause& cause = footprint.causes[symbol.cause];
    const std::string origin = fmt::format("{} {}", cause.what, footprint.sites[cause.site].name);
    const std::string name = input ? input->name : fmt::format("{} {}", origin, ++counts[origin]);
    const Range range =
        intersect(each.range(), {input || each.range().high <= 1 ? 0 : 1, unbounded});
    const auto [entry, is_new] = ids_.try_emplace(name, entries_.size());
    if (is_new)
      entries_.push_back(
          {name, range, input != nullptr, input ? is_choice(input->origin) : range.high <= 1});
    // A wider type is no larger a count.
    Range& common = entries_[entry->second].range;
    if (!intersect(common, range).empty()) common = intersect(common, range);
    renamed.emplace(std::pair(symbol.kind, symbol.id), Expr({Symbol::Kind::Input, entry->second},
                                                            range.empty() ? each.range() : range));
  }
  return rewrite(plain, [&](const Expr& part) -> std::optional<Expr> {
    if (part.op() != Op::Symbol) return std::nullopt;
    return renamed.at({part.symbol().kind, part.symbol().id});
  });
}

Integer SharedSymbols::value_of(std::uint32_t id, const Point& point) const {
  const Entry& entry = entries_[id];
  const Range range = entry.range.empty() ? Range::of(0) : entry.range;
  std::seed_seq seed{point.salt, id};
  std::array<std::uint32_t, 1> dice{};
  seed.generate(dice.begin(), dice.end());
  Integer value =
      Integer{1} << (point.magnitude != 0 ? point.magnitude : dice[0] % largest_own_magnitude);
  if (entry.is_choice)
    value = range.low + dice[0] % (std::min<Integer>(range.high - range.low, 7) + 1);
  if (const auto found = point.fixed.find(id); found != point.fixed.end()) value = found->second;
  return std::clamp(value, range.low, range.high);
}

std::optional<double> SharedSymbols::value_of(const Expr& expr, const Point& point) const {
  const Expr value = rewrite(expr, [&](const Expr& part) -> std::optional<Expr> {
    if (part.op() != Op::Symbol) return std::nullopt;
    return value_of(part.symbol().id, point);
  });
  if (!value.constant() || value.number() < 0) return std::nullopt;
  return static_cast<double>(value.number());
}

std::string SharedSymbols::text_of(const Expr& expr) const {
  const Expr plain = simplified(expr, {});
  const auto has_name = [&](const Expr& each) { return is_input(each.symbol().id); };
  if (plain.weight() > longest_formula || !std::ranges::all_of(symbols_of(plain), has_name))
    return "";
  const std::string text = to_string(plain, [&](const Symbol& each) { return name(each.id); });
  return text.size() > longest_formula ? "" : text;
}

CallSizes::CallSizes(const SizeSurvey& survey, SharedSymbols& symbols)
    : footprint_(survey.footprint), symbols_(symbols) {
  steps_ = steps_of(footprint_.events, {});
  // The requests of paths that were not followed to their end are in no event.
  for (AllocationId id = 0; id < footprint_.allocations.size(); ++id) {
    const Allocation& request = footprint_.allocations[id];
    if (rows_.contains({places_of(footprint_.sites[request.site]), request.space})) continue;
    if (std::optional<Step> take = step_for(id, Step::Kind::Take)) {
      steps_.push_back(*take);
      take->kind = Step::Kind::Release;
      steps_.push_back(*take);
    }
  }
  std::set<std::vector<Location>> seen;
  for (const UnseenCall& call : survey.unseen) {
    const Site& site = footprint_.sites[call.site];
    if (site.path.empty() || !seen.insert(places_of(site)).second) continue;
    SizedCall& made = unseen_.emplace_back(SizedCall{site, call.numbers});
    for (UnseenCall::Number& number : made.numbers)
      number.value = symbols.shared(number.value, footprint_);
  }
}

std::optional<CallSizes::Step> CallSizes::step_for(AllocationId id, Step::Kind kind) {
  const Allocation& request = footprint_.allocations[id];
  const Site& site = footprint_.sites[request.site];
  if (request.space == Space::Library || request.space == Space::Host || site.path.empty())
    return std::nullopt;
  const auto [row, is_new_site] =
      rows_.try_emplace({places_of(site), request.space}, sites_.size());
  if (is_new_site) {
    sites_.push_back({site, request.space});
    loops_.emplace_back();
  }
  const auto [bytes, is_new] = bytes_.try_emplace(id);
  if (is_new) bytes->second = symbols_.shared(request.bytes, footprint_);
  std::vector<Expr>& sizes = sites_[row->second].sizes;
  if (is_new && std::ranges::count(sizes, bytes->second) == 0) sizes.push_back(bytes->second);
  return Step{kind, row->second, bytes->second};
}

std::vector<CallSizes::Step> CallSizes::steps_of(const Events& events, std::vector<Expr> loops) {
  std::vector<Step> steps;
  for (const Event& event : events) {
    std::optional<Step> step;
    if (const auto* take = std::get_if<Allocate>(&event)) {
      step = step_for(take->id, Step::Kind::Take);
      if (step && loops_[step->site].empty()) loops_[step->site] = loops;
    } else if (const auto* release = std::get_if<Release>(&event)) {
      step = step_for(release->id, Step::Kind::Release);
    } else {
      const auto* loop = std::get_if<Loop>(&event);
      Step outer{loop ? Step::Kind::Repeat : Step::Kind::Choose};
      if (loop) loops.push_back(outer.amount = symbols_.shared(loop->trips, footprint_));
      for_each_body(event, [&](const Events& body) {
        if (std::vector<Step> inner = steps_of(body, loops); !inner.empty())
          outer.bodies.push_back(std::move(inner));
      });
      if (loop) loops.pop_back();
      if (!outer.bodies.empty()) step = std::move(outer);
    }
    if (step) steps.push_back(*std::move(step));
  }
  return steps;
}

void CallSizes::walk(std::span<const Step> steps, const Point& point, Levels& levels) const {
  std::vector<double>& live = levels.live;
  for (const Step& step : steps) {
    const double amount = symbols_.value_of(step.amount, point).value_or(0);
    if (step.bodies.empty()) {
      const double change =
          step.kind == Step::Kind::Take ? amount : -std::min(amount, live[step.site]);
      for (const std::size_t row : {step.site, sites_.size()})
        levels.most[row] = std::max(levels.most[row], live[row] += change);
      continue;
    }
    // Conditions are not followed: what one arm takes is taken, and what one releases is released.
    const std::vector<double> start = live;
    std::vector<double> gain(start.size());
    std::vector<double> loss(start.size());
    for (const std::vector<Step>& body : step.bodies) {
      live = start;
      walk(body, point, levels);
      for (std::size_t row = 0; row < start.size(); ++row) {
        gain[row] = std::max(gain[row], live[row] - start[row]);
        loss[row] = std::max(loss[row], start[row] - live[row]);
      }
    }
    const double times = step.kind == Step::Kind::Repeat ? std::max(amount, 1.0) : 1;
    for (std::size_t row = 0; row < start.size(); ++row) {
      live[row] = std::max(start[row] + times * (gain[row] - loss[row]), 0.0);
      levels.most[row] = std::max(levels.most[row], live[row]);
    }
  }
}

const std::vector<double>& CallSizes::held(const Point& point) {
  const auto [entry, is_new] = held_.try_emplace({point.magnitude, point.salt, point.fixed});
  if (is_new) {
    Levels levels{std::vector<double>(sites_.size() + 1), std::vector<double>(sites_.size() + 1)};
    walk(steps_, point, levels);
    entry->second = std::move(levels.most);
  }
  return entry->second;
}

std::set<std::uint32_t> CallSizes::symbols_at(std::size_t site) const {
  std::set<std::uint32_t> ids;
  for (const std::vector<Expr>* formulas : {&sites_[site].sizes, &loops_[site]}) {
    for (const Expr& formula : *formulas) {
      for (const Expr& each : symbols_of(formula)) ids.insert(each.symbol().id);
    }
  }
  return ids;
}

}  // namespace vramfit::changes
