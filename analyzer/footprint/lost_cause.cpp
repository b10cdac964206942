#include "analyzer/footprint/lost_cause.h"

namespace vramfit {

std::optional<CauseId> lost_cause(const Footprint& footprint, const Expr& expr) {
  for (const Expr& each : symbols_of(expr)) {
    if (each.symbol().kind != Symbol::Kind::Unknown) continue;
    switch (footprint.causes[each.symbol().cause].kind) {
      using enum Cause::Kind;
      case Loop:
      case Approximation:
      case Gpu:
      case Unmodelled:
      case Dropped:
      case Budget:
        return each.symbol().cause;
      default:
        break;
    }
  }
  return std::nullopt;
}

}  // namespace vramfit
