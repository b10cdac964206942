#include "rules/support/manifest.h"

#include <algorithm>

#include "analyzer/expr/facts.h"

namespace vramfit {
namespace {

constexpr std::uint32_t heaviest_condition = 2000;

}  // namespace

bool is_external(const Cause& cause) {
  return cause.kind == Cause::Kind::Environment || cause.kind == Cause::Kind::File ||
         cause.kind == Cause::Kind::Gpu;
}

std::optional<CauseId> unset_value_in(const Expr& size, const Footprint& footprint) {
  for (const Expr& symbol : symbols_of(size)) {
    const CauseId cause = symbol.symbol().cause;
    if (footprint.causes[cause].kind == Cause::Kind::Uninitialized) return cause;
  }
  return std::nullopt;
}

std::optional<Manifest> find_manifest(const Footprint& footprint, const Expr& reached,
                                      const Expr& fault, const Expr& usual) {
  if (fault == Expr(0) || fault.weight() > heaviest_condition) return std::nullopt;
  const std::vector<Expr> conditions = footprint.library.value_or(LibraryCalls()).conditions;
  Facts facts;
  for (const Expr& condition : conditions) std::ignore = facts.assume(condition);
  if (!facts.assume(reached)) return std::nullopt;
  const Expr rest = facts.simplify(fault);
  // Each test of data is a symbol of its own, though two may be of the same data.
  unsigned unknowns = reached.mentions(Symbol::Kind::Unknown) ? 1 : 0;
  for (const Expr& each : symbols_of(rest)) {
    if (each.symbol().kind == Symbol::Kind::Unknown &&
        (!is_external(footprint.causes[each.symbol().cause]) || ++unknowns > 1))
      return std::nullopt;
  }
  std::optional<Assignment> values = find_values(both(both(reached, rest), usual), conditions);
  if (!values && (rest != Expr(1) || facts.range(usual).high == 0)) return std::nullopt;
  Manifest manifest{rest == Expr(1), values.value_or(Assignment())};
  std::erase_if(manifest.values, [&](const auto& each) {
    return !mentions(rest, each.first) && (!manifest.is_always || !mentions(reached, each.first));
  });
  return manifest;
}

}  // namespace vramfit
