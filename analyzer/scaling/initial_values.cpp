#include "analyzer/scaling/initial_values.h"

#include <set>

#include "analyzer/footprint/event_walk.h"

namespace vramfit {
namespace {

class Finder {
 public:
  explicit Finder(const Footprint& footprint) : footprint_(footprint) {}

  void visit(const Events& events) {
    for_each_event(events, [&](const Event& event) {
      if (const auto* allocate = std::get_if<Allocate>(&event)) {
        visit(footprint_.allocations[allocate->id].bytes);
      } else if (const auto* branch = std::get_if<Branch>(&event)) {
        visit(branch->condition);
      } else if (const auto* loop = std::get_if<Loop>(&event)) {
        visit(loop->trips);
      }
    });
  }

  std::map<std::string, Integer> found;

 private:
  void visit(const Expr& expr) {
    if (!expr.mentions(Symbol::Kind::Input) || !seen_.insert(expr.hash()).second) return;
    const auto parts = expr.operands();
    if (expr.op() == Op::Select) {
      match(parts[0], parts[1], parts[2]);
      match(parts[0], parts[2], parts[1]);
    }
    for (const Expr& part : parts) visit(part);
  }

  void match(const Expr& condition, const Expr& given, const Expr& otherwise) {
    const std::vector<Expr> symbols = symbols_of(given);
    if (!otherwise.constant() || symbols.size() != 1 || !given.mentions(Symbol::Kind::Input) ||
        mentions(condition, symbols[0]))
      return;
    const std::optional<Linear> line = as_linear(without_wraps(given), symbols[0]);
    if (!line || line->slope.constant().value_or(0) == 0) return;
    const Expr scaled = otherwise - line->offset;
    if (mod(scaled, line->slope).constant() != 0) return;
    found.emplace(footprint_.inputs[symbols[0].symbol().id].name,
                  floor_div(scaled, line->slope).number());
  }

  const Footprint& footprint_;
  std::set<std::uint64_t> seen_;
};

}  // namespace

std::map<std::string, Integer> initial_values(const Footprint& footprint) {
  Finder finder(footprint);
  finder.visit(footprint.events);
  return std::move(finder.found);
}

}  // namespace vramfit
