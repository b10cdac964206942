#include "analyzer/library/tensor_kinds.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/expr/witness.h"
#include "analyzer/support/lists.h"

namespace vramfit {
namespace {

using TensorFacet = origins::Caller::Facet;

constexpr unsigned most_kind_attempts = 2'000;

/// The values to try, the most usual first.
std::vector<Integer> candidates_for(TensorFacet facet) {
  if (facet == TensorFacet::Device) return {1, 0};
  if (facet == TensorFacet::Type)
    return mapped(tensor_types(), [](const TensorType& each) { return each.code; });
  std::vector<Integer> ranks;
  for (unsigned rank = 1; rank <= most_tensor_dims; ++rank) ranks.push_back(rank);
  ranks.push_back(0);
  return ranks;
}

/// Searches for a value of each input of one facet that rules out none of some conditions.
class KindSearch {
 public:
  KindSearch(std::vector<Expr> inputs, TensorFacet facet)
      : inputs_(std::move(inputs)), candidates_(candidates_for(facet)) {
    for (const Expr& input : inputs_) best_.emplace_back(input, candidates_.front());
  }

  /// Passes over a condition that cannot hold beside the earlier ones.
  void add(const Expr& condition) {
    if (std::ranges::none_of(inputs_, [&](const Expr& each) { return mentions(condition, each); }))
      return;
    conditions_.push_back(condition);
    if (may_hold(condition, best_)) return;
    // The inputs with the fewest candidates go first, so that the others follow them.
    std::vector<Domain> domains =
        mapped(inputs_, [this](const Expr& each) { return domain_of(each); });
    sort_stably(domains, std::less(), [](const Domain& each) { return each.values.size(); });
    Assignment values;
    attempts_ = 0;
    if (extend(domains, values)) {
      best_ = std::move(values);
    } else {
      conditions_.pop_back();
    }
  }

  [[nodiscard]] const Assignment& best() const { return best_; }
  [[nodiscard]] bool is_free(const Expr& input) const {
    return domain_of(input).conditions.empty();
  }

 private:
  struct Domain {
    Expr input;
    std::vector<Expr> conditions;
    std::vector<Integer> values;
  };

  static bool may_hold(const Expr& condition, const Assignment& values) {
    return at_values(condition, values) != Expr(0);
  }

  static bool all_may_hold(const Domain& domain, const Assignment& values) {
    return std::ranges::all_of(domain.conditions,
                               [&](const Expr& each) { return may_hold(each, values); });
  }

  [[nodiscard]] Domain domain_of(const Expr& input) const {
    Domain domain{input, conditions_, candidates_};
    std::erase_if(domain.conditions, [&](const Expr& each) { return !mentions(each, input); });
    std::erase_if(domain.values,
                  [&](Integer value) { return !all_may_hold(domain, {{input, value}}); });
    return domain;
  }

  bool extend(std::span<const Domain> domains, Assignment& values) {
    if (domains.empty()) return true;
    for (const Integer value : domains.front().values) {
      if (++attempts_ > most_kind_attempts) return false;
      values.emplace_back(domains.front().input, value);
      if (all_may_hold(domains.front(), values) && extend(domains.subspan(1), values)) return true;
      values.pop_back();
    }
    return false;
  }

  std::vector<Expr> inputs_;
  std::vector<Integer> candidates_;
  std::vector<Expr> conditions_;
  Assignment best_;
  unsigned attempts_ = 0;
};

/// What must hold comes first.
std::vector<Expr> demands_of(const Execution& probe) {
  std::vector<Expr> demands = probe.conditions;
  const TensorHints hints = probe.footprint.tensor_hints.value_or(TensorHints());
  std::map<std::uint32_t, Expr> wanted;
  for (const auto& [input, value] : hints.wanted) {
    Expr& any = wanted[input.symbol().id];
    if (at_values(any, {{input, value}}) == Expr(0)) any = either(any, equal(input, value));
  }
  for (const auto& [id, any] : wanted) demands.push_back(any);
  demands.insert(demands.end(), hints.preferred.begin(), hints.preferred.end());
  return mapped(demands, [&](const Expr& each) { return with_optionals(each, probe.footprint); });
}

}  // namespace

const origins::Caller* tensor_facet(const Expr& symbol, const Footprint& footprint) {
  if (symbol.op() != Op::Symbol || symbol.symbol().kind != Symbol::Kind::Input) return nullptr;
  const auto* caller = std::get_if<origins::Caller>(&footprint.inputs[symbol.symbol().id].origin);
  return caller != nullptr && caller->facet != TensorFacet::None ? caller : nullptr;
}

Expr with_optionals(const Expr& condition, const Footprint& footprint) {
  Assignment passed;
  for (const Expr& each : symbols_of(condition)) {
    if (each.symbol().kind == Symbol::Kind::Input &&
        footprint.inputs[each.symbol().id].name.ends_with(".has_value()"))
      passed.emplace_back(each, 1);
  }
  return at_values(condition, passed);
}

TensorSpecs choose_tensor_kinds(const Execution& probe) {
  const Footprint& footprint = probe.footprint;
  std::vector<Expr> demands = demands_of(probe);
  TensorSpecs tensors;
  for (const TensorFacet facet : {TensorFacet::Device, TensorFacet::Rank, TensorFacet::Type}) {
    std::vector<Expr> inputs;
    for (std::uint32_t id = 0; id < footprint.inputs.size(); ++id) {
      const Expr input({Symbol::Kind::Input, id}, Range());
      if (const auto* caller = tensor_facet(input, footprint);
          caller != nullptr && caller->facet == facet)
        inputs.push_back(input);
    }
    KindSearch search(inputs, facet);
    for (const Expr& demand : demands) search.add(demand);
    for (const auto& [input, value] : search.best()) {
      const std::string& path = tensor_facet(input, footprint)->tensor;
      TensorSpec& tensor = tensors[path];
      if (facet == TensorFacet::Device) tensor.is_on_host = value == 0;
      if (facet == TensorFacet::Type)
        tensor.type = &*std::ranges::find(tensor_types(), value, &TensorType::code);
      // Where the dimensions do not matter, one stands for all.
      for (Integer dim = 0; facet == TensorFacet::Rank && dim < value; ++dim)
        tensor.extents.emplace_back(search.is_free(input) ? path + ".numel()"
                                                          : fmt::format("{}.size({})", path, dim));
    }
    for (Expr& demand : demands) demand = at_values(demand, search.best());
  }
  return tensors;
}

}  // namespace vramfit
