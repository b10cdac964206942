#include "analyzer/scaling/survey.h"

#include <algorithm>
#include <ranges>

#include "analyzer/footprint/event_walk.h"
#include "analyzer/scaling/simplify.h"

namespace vramfit {
namespace {

using Change = std::function<Expr(const Expr&)>;

bool is_wrap(const Expr& expr) {
  return expr.op() == Op::WrapSigned || expr.op() == Op::WrapUnsigned;
}

Range type_of(const Expr& wrap) {
  return Range::of_type(static_cast<unsigned>(wrap.number()), wrap.op() == Op::WrapSigned);
}

bool overflows(const SizeWrap& size, const InputPoint& point) {
  const Range value = evaluated(size.wrap.operands()[0], point).range();
  return intersect(value, type_of(size.wrap)).empty() &&
         evaluated(size.reached, point).constant() != 0;
}

bool takes_memory(const Event& event) {
  bool takes = std::holds_alternative<Allocate>(event) || std::holds_alternative<Gap>(event);
  for_each_body(
      event, [&](const Events& body) { takes = takes || std::ranges::any_of(body, takes_memory); });
  return takes;
}

/// Many programs refuse bad arguments with status 0. Keeps the runs that go on to take memory, and
/// returns what sets them apart.
std::vector<Expr> drop_idle_runs(Events& events) {
  std::vector<Expr> conditions;
  while (std::ranges::count_if(events, takes_memory) == 1) {
    const auto place = std::ranges::find_if(events, takes_memory);
    auto* branch = std::get_if<Branch>(&*place);
    if (branch == nullptr) break;
    const bool holds = std::ranges::any_of(branch->if_true, takes_memory);
    if (holds && std::ranges::any_of(branch->if_false, takes_memory)) break;
    conditions.push_back(holds ? branch->condition : negate(branch->condition));
    const Events busy = std::move(holds ? branch->if_true : branch->if_false);
    events.insert(events.erase(place), busy.begin(), busy.end());
  }
  return conditions;
}

bool has_wrap(const Expr& expr) {
  return is_wrap(expr) || std::ranges::any_of(expr.operands(), has_wrap);
}

}  // namespace

void change_formulas(Footprint& footprint, const Change& change) {
  for_each_event(footprint.events, [&](Event& event) {
    if (auto* branch = std::get_if<Branch>(&event)) {
      branch->condition = change(branch->condition);
    } else if (auto* loop = std::get_if<Loop>(&event)) {
      loop->trips = change(loop->trips);
    } else if (auto* threshold = std::get_if<SetPoolThreshold>(&event)) {
      threshold->bytes = change(threshold->bytes);
    }
  });
  for (Allocation& request : footprint.allocations) {
    request.bytes = change(request.bytes);
    request.padding = change(request.padding);
    request.leeway = change(request.leeway);
  }
  for (LimitCheck& check : footprint.limit_checks) {
    for (Expr* amount : {&check.least, &check.likely, &check.most, &check.limit, &check.threads,
                         &check.each, &check.held})
      *amount = change(*amount);
  }
}

Expr evaluated(const Expr& expr, const InputPoint& point) {
  return rewrite(expr, [&](const Expr& part) -> std::optional<Expr> {
    if (!part.mentions(Symbol::Kind::Input)) return part;
    if (part.op() != Op::Symbol) return std::nullopt;
    const auto found = point.find(part.symbol().id);
    if (found != point.end()) return found->second;
    return part.range().single() ? Expr(part.range().low) : part;
  });
}

Survey::Survey(Footprint footprint, std::vector<Expr> conditions, const Target& target)
    : footprint_(std::move(footprint)),
      scratch_(footprint_),
      conditions_(std::move(conditions)),
      target_(target) {
  const auto is_hidden = [](const Expr& condition) {
    return condition.mentions(Symbol::Kind::Unknown) || condition.mentions(Symbol::Kind::Iteration);
  };
  std::erase_if(conditions_, is_hidden);
  checks_ = conditions_.size();
  for (const Expr& condition : drop_idle_runs(footprint_.events)) {
    may_stay_idle_ = may_stay_idle_ || is_hidden(condition);
    conditions_.push_back(condition);
  }
  collect(footprint_.events, {});
  ideal_ = ideal_estimate();
  find_relevant();
}

void Survey::collect(const Events& events, const Scope& scope) {
  for (const Event& event : events) {
    if (const auto* allocate = std::get_if<Allocate>(&event)) {
      const Allocation& request = footprint_.allocations[allocate->id];
      if (seen_sizes_.insert({request.site, request.bytes.hash()}).second)
        sizes_.push_back({request.site, request.space, request.bytes});
      collect_wraps(request.bytes, scope, request.site);
    } else if (const auto* branch = std::get_if<Branch>(&event)) {
      for (const bool holds : {true, false}) {
        Scope arm = scope;
        arm.reached = both(scope.reached, holds ? branch->condition : negate(branch->condition));
        collect(holds ? branch->if_true : branch->if_false, arm);
      }
    } else if (const auto* loop = std::get_if<Loop>(&event)) {
      collect_wraps(loop->trips, scope, loop->site);
      Scope body{both(scope.reached, less(0, loop->trips)), scope.loops};
      body.loops.push_back(loop);
      collect(loop->body, body);
    } else if (const auto* thread = std::get_if<Thread>(&event)) {
      collect(thread->body, scope);
    }
  }
}

void Survey::collect_wraps(const Expr& expr, const Scope& scope, SiteId site) {
  const auto parts = expr.operands();
  if (parts.empty() || !seen_wraps_.insert({expr.hash(), scope.reached.hash()}).second) return;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Scope inner = scope;
    if (expr.op() == Op::Select && i > 0)
      inner.reached = both(scope.reached, i == 1 ? parts[0] : negate(parts[0]));
    collect_wraps(parts[i], inner, site);
  }
  if (!is_wrap(expr) || expr.mentions(Symbol::Kind::Unknown)) return;
  removable_.insert(expr.hash());
  // A size that follows the iterations of loops is taken to be extreme in their first or last.
  for (const bool last : {false, true}) {
    Expr value = parts[0];
    for (const Loop* loop : std::views::reverse(scope.loops))
      value = substitute(value, loop->iteration, last ? loop->trips - 1 : 0);
    if (last && value == parts[0]) break;
    wraps_.emplace_back(
        SizeWrap{scope.reached, Expr::node(expr.op(), {value}, expr.number()), site}, expr.hash());
  }
}

void Survey::find_relevant() {
  for (const Uncertainty& uncertainty : ideal_.uncertainties) {
    if (uncertainty.kind == Uncertainty::Kind::Input) relevant_.insert(uncertainty.id);
    if (uncertainty.kind != Uncertainty::Kind::Value) continue;
    // A value that a loop computed from an input has that input's origin as its cause.
    for (std::uint32_t id = 0; id < footprint_.inputs.size(); ++id) {
      if (footprint_.inputs[id].origin == footprint_.causes[uncertainty.id].origin)
        relevant_.insert(id);
    }
  }
}

bool Survey::accepts(const InputPoint& point) const {
  return std::ranges::none_of(conditions_, [&](const Expr& condition) {
    return evaluated(condition, point).constant() == 0;
  });
}

const SizeWrap* Survey::overflow(const InputPoint& point, unsigned bits) const {
  for (const auto& [size, hash] : wraps_) {
    if (size.wrap.number() <= bits && overflows(size, point)) return &size;
  }
  return nullptr;
}

void Survey::allow_constant_wraps(const std::vector<InputPoint>& points) {
  const std::size_t removable = removable_.size();
  for (const auto& entry : wraps_) {
    const auto wraps_at = [&](const InputPoint& point) { return overflows(entry.first, point); };
    if (std::ranges::all_of(points, wraps_at)) removable_.erase(entry.second);
  }
  if (removable_.size() == removable) return;
  std::erase_if(wraps_, [&](const auto& entry) { return !removable_.contains(entry.second); });
  ideal_ = ideal_estimate();
}

Estimate Survey::estimate_with(const Change& change) {
  scratch_.events = footprint_.events;
  scratch_.allocations = footprint_.allocations;
  scratch_.limit_checks = footprint_.limit_checks;
  change_formulas(scratch_, change);
  return estimate(scratch_, target_);
}

bool Survey::fits(const InputPoint& point) {
  return estimate_with([&](const Expr& expr) { return evaluated(expr, point); }).verdict ==
         Verdict::Fits;
}

Expr Survey::unwrapped(const Expr& expr) const {
  return rewrite(expr, [this](const Expr& part) -> std::optional<Expr> {
    const bool goes =
        part.op() == Op::Within || (is_wrap(part) && removable_.contains(part.hash()));
    return goes ? std::optional(unwrapped(part.operands()[0])) : std::nullopt;
  });
}

Facts Survey::facts() const {
  Facts facts;
  for (const Expr& condition : conditions_) {
    if (Facts more = facts; more.assume(unwrapped(condition))) facts = more;
  }
  return facts;
}

Estimate Survey::ideal_estimate() {
  const Facts known = facts();
  return estimate_with([&](const Expr& expr) { return known.simplify(unwrapped(expr)); });
}

ByPeak<std::optional<Expr>> Survey::peaks() const {
  const Facts known = facts();
  ByPeak<std::optional<Expr>> peaks;
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    if (const std::optional<Expr>& formula = (ideal_.*peak_kinds[i].second).formula)
      peaks[i] = simplified(unwrapped(*formula), known);
  }
  return peaks;
}

std::vector<SizeTerm> Survey::sizes() const {
  const Facts known = facts();
  std::vector<SizeTerm> sizes = sizes_;
  for (SizeTerm& size : sizes) size.bytes = simplified(unwrapped(size.bytes), known);
  return sizes;
}

std::vector<Expr> Survey::range_of_formulas() const {
  std::vector<Expr> conditions;
  conditions.reserve(conditions_.size() + 2 * wraps_.size());
  for (std::size_t i = 0; i < conditions_.size(); ++i) {
    const Expr condition = unwrapped(conditions_[i]);
    // These mostly say that some loop ends. Runs that break them fail, and have no peak to state.
    if (i >= checks_ || !has_wrap(condition)) conditions.push_back(condition);
  }
  for (const auto& [size, hash] : wraps_) {
    const Expr value = unwrapped(size.wrap.operands()[0]);
    conditions.push_back(less(type_of(size.wrap).low - 1, value));
    // No card comes near the end of a 64-bit size.
    if (size.wrap.number() < 64) conditions.push_back(less(value, type_of(size.wrap).high + 1));
  }
  return essential(conditions);
}

}  // namespace vramfit
