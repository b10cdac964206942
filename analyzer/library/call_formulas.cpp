#include "analyzer/library/call_formulas.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/expr/polynomial.h"
#include "analyzer/footprint/event_walk.h"
#include "analyzer/scaling/simplify.h"
#include "analyzer/scaling/survey.h"

namespace vramfit {
namespace {

constexpr std::uint32_t heaviest_call_formula = 400;
/// Past these, a bound over all cases says more than the cases do.
constexpr std::uint32_t heaviest_choice = 6;
constexpr std::uint32_t heaviest_with_choices = 48;
constexpr std::size_t most_call_sizes = 200;
constexpr Integer largest_constant = Integer{1} << 40;
constexpr Range term_bytes{0, Integer{1} << 48};

/// C++ rounds towards zero, so a quotient has an arm for a negative dividend.
bool is_signed_quotient(const Expr& expr) {
  const auto has_quotient = [](const Expr& arm, Integer sign) {
    return std::ranges::any_of(Polynomial(arm).terms, [sign](const Polynomial::Term& term) {
      return term.monomial.op() == Op::Div && term.coefficient == sign;
    });
  };
  return expr.op() == Op::Select && expr.operands()[0].op() == Op::Negative &&
         has_quotient(expr.operands()[1], -1) && has_quotient(expr.operands()[2], 1);
}

/// Takes the larger arm of each choice whose condition is too heavy, or is not up to the inputs.
Expr larger_arms(const Expr& expr, std::uint32_t heaviest_condition = UINT32_MAX) {
  return rewrite(expr, [&](const Expr& part) -> std::optional<Expr> {
    if (part.op() != Op::Select) return std::nullopt;
    const std::span<const Expr> parts = part.operands();
    if (!parts[0].mentions(Symbol::Kind::Unknown) && parts[0].weight() <= heaviest_condition)
      return std::nullopt;
    return max(larger_arms(parts[1], heaviest_condition),
               larger_arms(parts[2], heaviest_condition));
  });
}

class TermWriter {
 public:
  explicit TermWriter(Footprint footprint) : ideal_(std::move(footprint)) {
    change_formulas(ideal_, [this](const Expr& expr) { return in_usual_range(expr, ideal_); });
    for (Allocation& request : ideal_.allocations) {
      request.bytes = larger_arms(request.bytes);
      const Site& site = ideal_.sites[request.site];
      if (request.space != Space::Library && request.bytes.mentions(Symbol::Kind::Unknown))
        request.bytes = term("size", site.name.empty() ? site.call : site.name);
    }
    bool has_missing_code = false;
    for_each_event(ideal_.events, [&](Event& event) {
      const auto* gap = std::get_if<Gap>(&event);
      if (gap == nullptr) return;
      const Cause& cause = ideal_.causes[gap->cause];
      // One term stands for all of it, and it comes first since it may lie on any path.
      has_missing_code |= cause.kind == Cause::Kind::Dropped;
      event = cause.kind == Cause::Kind::Dropped ? Event(UseGpu{0})
                                                 : taking(cause.site, callee_of(cause));
    });
    if (has_missing_code)
      ideal_.events.insert(ideal_.events.begin(), taking(0, "code that did not compile"));
  }

  void write(const Target& target, Formulas& formulas) const {
    const Formulas before = formulas;
    const Estimate sized = estimate(ideal_, target);
    for (std::size_t i = 0; i < peak_kinds.size(); ++i) {
      const Usage& usage = sized.*peak_kinds[i].second;
      if (formulas.peaks[i].empty()) formulas.peaks[i].text = text_of(usage.most);
      formulas.kept[i].text = text_of(usage.most_kept);
    }
    if (formulas.sizes.empty()) add_sizes(formulas.sizes);
    if (formulas.conditions.empty() && (formulas.peaks != before.peaks || !formulas.sizes.empty()))
      formulas.conditions.emplace_back("each count is positive and no size overflows");
  }

 private:
  Expr term(std::string_view kind, std::string name) {
    for (std::size_t at = 0; (at = name.find("->")) != std::string::npos;) name.replace(at, 2, ".");
    name = fmt::format("{}({})", kind, name);
    std::vector<Input>& inputs = ideal_.inputs;
    const auto id =
        static_cast<std::uint32_t>(std::ranges::find(inputs, name, &Input::name) - inputs.begin());
    if (id == inputs.size()) inputs.push_back({name, {}});
    return {{Symbol::Kind::Input, id}, term_bytes};
  }

  [[nodiscard]] std::string callee_of(const Cause& cause) const {
    const Site& site = ideal_.sites[cause.site];
    if (cause.kind != Cause::Kind::Unmodelled) return "code that was not followed";
    if (const auto* callee = std::get_if<origins::Undefined>(&cause.origin);
        callee != nullptr && callee->is_standard)
      return callee->function;
    if (!site.spelling.empty()) return site.spelling;
    return site.call.empty() ? "a call through a pointer" : site.call;
  }

  Event taking(SiteId site, const std::string& callee) {
    Allocation& request = ideal_.allocations.emplace_back();
    request.site = site;
    request.bytes = term("cost", callee);
    return Allocate{static_cast<AllocationId>(ideal_.allocations.size() - 1)};
  }

  /// Empty for a constant, and for what cannot be shown.
  [[nodiscard]] std::string text_of(const Expr& formula, bool with_iterations = false) const {
    Expr plain = simplified(larger_arms(without_wraps(formula), heaviest_choice), {});
    if (plain.weight() > heaviest_with_choices) plain = simplified(larger_arms(plain, 0), {});
    // A huge constant is the bound of a type, which stands where a formula grew too heavy.
    if (plain.constant() || Polynomial(plain).constant > largest_constant ||
        plain.weight() > heaviest_call_formula || plain.mentions(Symbol::Kind::Unknown) ||
        (!with_iterations && plain.mentions(Symbol::Kind::Iteration)))
      return "";
    return to_string(plain, [this](const Symbol& symbol) {
      return symbol.kind == Symbol::Kind::Iteration ? "turn" : ideal_.inputs[symbol.id].name;
    });
  }

  void add_sizes(std::vector<SizeFormula>& sizes) const {
    const auto is_term = [](const Expr& each) {
      return each.symbol().kind == Symbol::Kind::Input && each.symbol().cause == 0;
    };
    std::set<std::tuple<Location, std::string, std::string>> seen;
    for_each_of<Allocate>(ideal_.events, [&](const Allocate& event) {
      const Allocation& request = ideal_.allocations[event.id];
      if (sizes.size() == most_call_sizes || request.space == Space::Library ||
          std::ranges::any_of(symbols_of(request.bytes), is_term))
        return;
      const Site& site = ideal_.sites[request.site];
      const std::string text = text_of(request.bytes, true);
      if (!text.empty() && seen.emplace(site.where, site.name, text).second)
        sizes.push_back({site, request.space, text});
    });
  }

  Footprint ideal_;
};

}  // namespace

Expr in_usual_range(const Expr& expr, const Footprint& footprint) {
  return rewrite(without_wraps(expr), [&](const Expr& part) -> std::optional<Expr> {
    if (is_signed_quotient(part)) return in_usual_range(part.operands()[2], footprint);
    if (part.op() != Op::Symbol || part.symbol().kind != Symbol::Kind::Input) return std::nullopt;
    const auto* caller = std::get_if<origins::Caller>(&footprint.inputs[part.symbol().id].origin);
    return caller != nullptr && !caller->is_choice
               ? Expr(part.symbol(), intersect(part.range(), {1, unbounded}))
               : part;
  });
}

void add_call_formulas(const Footprint& footprint, const Target& target, Formulas& formulas) {
  TermWriter(footprint).write(target, formulas);
}

}  // namespace vramfit
