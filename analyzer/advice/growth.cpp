#include "analyzer/advice/growth.h"

#include <algorithm>

namespace vramfit::advice {
namespace {

constexpr std::uint32_t heaviest_growth = 120;

class GrowthFinder {
 public:
  explicit GrowthFinder(const SymbolicRun& run) : run_(run), schedule_(run.footprint) {
    count_repeats(run.footprint.events, 1);
  }

  void add(Holding& holding) const {
    if (holding.is_reserve || holding.buffer.space == Space::Library) {
      holding.growth = growth_of(holding.bytes(), holding.bytes());
      return;
    }
    auto place = schedule_.places().find(key_of(holding.site, holding.space));
    // A comparison counts managed memory as the card's.
    if (place == schedule_.places().end())
      place = schedule_.places().find(key_of(holding.site, Space::Managed));
    if (place == schedule_.places().end()) return;
    Expr all = 0;
    bool count_is_fixed = true;
    for (const AllocationId id : place->second) {
      all = all + schedule_.request(id).bytes * repeats_.at(id);
      count_is_fixed = count_is_fixed && repeats_.at(id).constant();
    }
    holding.growth = growth_of(all, holding.bytes());
    if (!count_is_fixed && holding.count() > 1) return;
    for (const AllocationId id : place->second) {
      const Growth growth =
          growth_of(schedule_.request(id).bytes * holding.count(), holding.bytes());
      if (!growth.is_known()) continue;
      if (!holding.growth.is_known()) holding.growth = growth;
      return add_to_parts(id, holding);
    }
  }

 private:
  void count_repeats(const Events& events, const Expr& repeats) {
    for (const Event& event : events) {
      if (const auto* allocate = std::get_if<Allocate>(&event))
        repeats_[allocate->id] = repeats_[allocate->id] + repeats;
      const auto* loop = std::get_if<Loop>(&event);
      for_each_body(event, [&](const Events& body) {
        count_repeats(body, loop != nullptr ? repeats * loop->trips : repeats);
      });
    }
  }

  [[nodiscard]] std::optional<Integer> value_of(const Expr& expr) const {
    return rewrite(expr,
                   [&](const Expr& part) -> std::optional<Expr> {
                     if (part.op() != Op::Symbol || part.symbol().kind != Symbol::Kind::Input)
                       return std::nullopt;
                     const auto value =
                         run_.values.find(run_.footprint.inputs[part.symbol().id].name);
                     return value != run_.values.end() ? std::optional<Expr>(value->second)
                                                       : std::nullopt;
                   })
        .constant();
  }

  /// Most choices in a size are checks for overflow, which would hide how it grows.
  [[nodiscard]] Expr chosen_arms(const Expr& expr) const {
    return rewrite(expr, [this](const Expr& part) -> std::optional<Expr> {
      const auto holds = part.op() == Op::Select ? value_of(part.operands()[0]) : std::nullopt;
      return holds ? std::optional(chosen_arms(part.operands()[*holds != 0 ? 1 : 2]))
                   : std::nullopt;
    });
  }

  [[nodiscard]] std::string text_of(const Expr& expr) const {
    return to_string(expr, [&](const Symbol& each) { return run_.footprint.inputs[each.id].name; });
  }

  [[nodiscard]] Growth growth_of(const Expr& exact, Integer bytes) const {
    const Expr size = chosen_arms(without_wraps(exact));
    if (size.mentions(Symbol::Kind::Unknown) || size.mentions(Symbol::Kind::Iteration) ||
        size.weight() > heaviest_growth || value_of(size) != bytes)
      return {};
    if (size.constant()) return {"", {{"", bytes}}};
    Growth whole{text_of(size), {{text_of(size), bytes}}};
    if (size.op() != Op::Sum) return whole;
    Growth growth{whole.formula};
    for (std::size_t i = 0; i < size.operands().size(); ++i) {
      const Expr& factor = size.operands()[i];
      growth.terms.push_back(
          {text_of(factor), size.coefficients()[i] * value_of(factor).value_or(-1)});
    }
    if (size.number() != 0) growth.terms.push_back({"", size.number()});
    const auto is_negative = [](const Growth::Term& term) { return term.bytes < 0; };
    return std::ranges::any_of(growth.terms, is_negative) ? whole : growth;
  }

  void add_to_parts(AllocationId id, Holding& holding) const {
    const Evaluate evaluate = [this](const Expr& expr) { return value_of(expr); };
    for (const Slice& slice : slices_of(schedule_, id, evaluate)) {
      const auto part = std::ranges::find(holding.parts, slice.name, &ArenaPart::name);
      if (part != holding.parts.end())
        part->growth = growth_of(slice.bytes * holding.count(), part->bytes);
    }
  }

  const SymbolicRun& run_;
  Schedule schedule_;
  std::map<AllocationId, Expr> repeats_;
};

}  // namespace

void add_growth(const SymbolicRun& run, std::vector<Holding>& holdings) {
  const GrowthFinder finder(run);
  for (Holding& holding : holdings) finder.add(holding);
}

}  // namespace vramfit::advice
