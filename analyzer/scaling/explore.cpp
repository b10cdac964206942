#include "analyzer/scaling/explore.h"

#include <algorithm>
#include <random>
#include <ranges>

#include "analyzer/footprint/event_walk.h"
#include "analyzer/scaling/simplify.h"

namespace vramfit {
namespace {

/// A program that asks for a multiple of more than this is taken to refuse the values between.
constexpr Integer widest_gap = 1024;
constexpr int least_point_doublings = 20;
constexpr int most_held_attempts = 6;
constexpr int sample_attempts = 300;
constexpr int samples = 2;
constexpr std::size_t most_sizes = 200;
constexpr std::uint32_t heaviest_formula = 400;

/// The last of the values from `start`, for which `holds` does, up to the first that fails.
template <class Holds>
Integer last_where(Integer start, Integer end, const Holds& holds) {
  Integer good = start;
  while (good < end && holds(std::min(2 * good, end))) good = std::min(2 * good, end);
  for (Integer bad = std::min(2 * good, end); bad - good > 1;) {
    const Integer middle = good + (bad - good) / 2;
    (holds(middle) ? good : bad) = middle;
  }
  return good;
}

InputPoint with(InputPoint point, std::uint32_t id, Integer value) {
  point[id] = value;
  return point;
}

bool agrees(const Expr& formula, const InputPoint& point, const ByteBounds& bytes) {
  const std::optional<Integer> value = evaluated(formula, point).constant();
  return value >= bytes.min.count() && (!bytes.max || value <= bytes.max->count());
}

class Explorer {
 public:
  Explorer(Survey& survey, std::vector<Variation> inputs, const ConcreteRun& run)
      : survey_(survey), inputs_(std::move(inputs)), run_(run) {}

  Formulas run() && {
    Formulas formulas;
    if (inputs_.empty()) return formulas;
    held_ = choose_held_point();
    std::ignore = observed(held_);
    for (int sample = 0; sample < samples; ++sample) {
      if (const auto point = random_point(false)) std::ignore = observed(*point);
    }
    for (Variation& input : inputs_) {
      if (!survey_.relevant().contains(input.id)) continue;
      input.summary.held = held_.at(input.id);
      input.summary.largest_fit = largest_fit(input);
      input.summary.first_overflow = first_overflow(input);
      formulas.inputs.push_back(input.summary);
    }
    add_peaks(formulas);
    add_sizes(formulas);
    add_conditions(formulas);
    return formulas;
  }

 private:
  using Limit = LargestFit::Limit;

  [[nodiscard]] bool is_valid(const InputPoint& point) const {
    return survey_.accepts(point) && survey_.overflow(point) == nullptr;
  }

  static std::optional<Integer> preferred(const Variation& input) {
    const InputSummary& summary = input.summary;
    if (summary.value) return summary.value;
    return summary.initial && input.range.contains(*summary.initial) ? summary.initial
                                                                     : std::nullopt;
  }

  [[nodiscard]] InputPoint uniform_point(Integer value, bool keeps_preferred) const {
    InputPoint point;
    for (const Variation& input : inputs_) {
      const Integer own = std::min(value, input.range.high);
      point[input.id] = keeps_preferred ? preferred(input).value_or(own) : own;
    }
    return point;
  }

  /// Inputs without a value or a default are held at the least power of two that works.
  InputPoint choose_held_point() {
    std::vector<InputPoint> any;
    std::vector<InputPoint> candidates;
    for (int doublings = 0; doublings <= least_point_doublings; ++doublings) {
      any.push_back(uniform_point(Integer{1} << doublings, false));
      candidates.push_back(uniform_point(Integer{1} << doublings, true));
    }
    survey_.allow_constant_wraps(any);
    // The user's own values may be the ones that overflow.
    const InputPoint given = candidates.front();
    std::erase_if(candidates, [&](const InputPoint& each) { return !is_valid(each); });
    if (candidates.empty()) return random_point(true).value_or(given);
    // The survey does not know the checks that only some paths make.
    for (const InputPoint& point : candidates | std::views::take(most_held_attempts)) {
      const std::optional<Observation>& seen = observed(point);
      if (!seen) break;
      if (seen->succeeds) return point;
    }
    return candidates.front();
  }

  std::optional<InputPoint> random_point(bool keeps_preferred) {
    for (int attempt = 0; attempt < sample_attempts; ++attempt) {
      InputPoint point;
      for (const Variation& input : inputs_) {
        // Uneven numbers test more, and programs that refuse them mostly take powers of two.
        const Integer scale = Integer{1} << (random_() % 13);
        const bool is_round = attempt >= sample_attempts / 3 && random_() % 4 != 0;
        const Integer own =
            std::min(is_round ? scale : scale + random_() % scale, input.range.high);
        const bool keeps = keeps_preferred || !survey_.relevant().contains(input.id);
        const bool is_held = keeps && held_.contains(input.id) && attempt % 2 == 0;
        point[input.id] = is_held ? held_.at(input.id)
                          : keeps ? preferred(input).value_or(own)
                                  : own;
      }
      if (is_valid(point) && !observations_.contains(point)) return point;
    }
    return std::nullopt;
  }

  const std::optional<Observation>& observed(const InputPoint& point) {
    const auto found = observations_.find(point);
    return found != observations_.end() ? found->second
                                        : observations_.emplace(point, run_(point)).first->second;
  }

  /// The nearest value that the program accepts, from `value` on in steps of `step`.
  [[nodiscard]] std::optional<Integer> accepted_near(const Variation& input, Integer value,
                                                     Integer step) const {
    InputPoint point = held_;
    for (Integer gap = 0; gap < widest_gap && input.range.contains(value); ++gap, value += step) {
      point[input.id] = value;
      if (survey_.accepts(point)) return value;
    }
    return std::nullopt;
  }

  /// The held value if `holds` there, or else the least power of two at which it does.
  template <class Holds>
  std::optional<Integer> start_where(const Variation& input, const Holds& holds) const {
    if (holds(held_.at(input.id))) return held_.at(input.id);
    for (int doublings = 0; doublings <= least_point_doublings; ++doublings) {
      const Integer value = Integer{1} << doublings;
      if (input.range.contains(value) && holds(value)) return value;
    }
    return std::nullopt;
  }

  template <class Fits>
  std::optional<LargestFit> search(const Variation& input, const Fits& fits) {
    const auto works = [&](Integer value) {
      const std::optional<Integer> accepted = accepted_near(input, value, -1);
      const InputPoint point = with(held_, input.id, accepted.value_or(0));
      return accepted && survey_.overflow(point) == nullptr && fits(point);
    };
    const std::optional<Integer> start = start_where(input, works);
    if (!start) return std::nullopt;
    const Integer last = last_where(*start, input.range.high, works);
    const Integer value = accepted_near(input, last, -1).value_or(last);
    const std::optional<Integer> next = accepted_near(input, value + 1, 1);
    if (last == input.range.high) return LargestFit{value, Limit::Type};
    const InputPoint beyond = with(held_, input.id, next.value_or(value + 1));
    if (survey_.overflow(beyond) != nullptr) return LargestFit{value, Limit::Overflow};
    if (!next) return LargestFit{value, Limit::Program};
    return LargestFit{value, Limit::Memory};
  }

  /// A run that turns back before all the requests that follow the input says nothing about it.
  [[nodiscard]] bool reaches_requests(const Variation& input, const Observation& seen) const {
    const Footprint& footprint = survey_.footprint();
    bool has_any = false;
    for (const Allocation& request : footprint.allocations) {
      Uncertainties sources;
      blame(request.bytes, sources);
      if (!sources.contains({Uncertainty::Kind::Input, input.id})) continue;
      if (seen.sizes.contains(footprint.sites[request.site].where)) return true;
      has_any = true;
    }
    return !has_any;
  }

  /// Runs the program at the value and at the next that it accepts.
  std::optional<LargestFit> confirmed(const Variation& input, std::optional<LargestFit> found) {
    if (!found) return std::nullopt;
    const std::optional<Observation>& at = observed(with(held_, input.id, found->value));
    if (!at || !at->fits || !reaches_requests(input, *at)) return std::nullopt;
    // A size that wraps to a small one still fits the card, so a run there could show nothing.
    if (found->limit == Limit::Type || found->limit == Limit::Overflow) return found;
    const Integer next = accepted_near(input, found->value + 1, 1).value_or(found->value + 1);
    const std::optional<Observation>& past = observed(with(held_, input.id, next));
    if (!past) return std::nullopt;
    if (!past->succeeds ||
        (past->fits && (past->peaks == ByPeak<ByteBounds>() || !reaches_requests(input, *past)))) {
      found->limit = Limit::Program;
    } else if (past->fits) {
      return std::nullopt;
    }
    return found;
  }

  std::optional<LargestFit> largest_fit(const Variation& input) {
    const auto predicted = [&](const InputPoint& point) { return survey_.fits(point); };
    if (auto found = confirmed(input, search(input, predicted))) return found;
    // Where the survey does not know a size, runs alone can find the limit, if they know it.
    const std::optional<Observation>& start = observed(held_);
    if (!start || !std::ranges::all_of(start->peaks, &ByteBounds::exact)) return std::nullopt;
    // A run that is too long to be exact shows no limit.
    bool is_blind = false;
    const auto found = search(input, [&](const InputPoint& point) {
      if (is_blind) return false;
      const std::optional<Observation>& seen = observed(point);
      is_blind = !seen || (seen->succeeds && !seen->fits &&
                           !std::ranges::all_of(seen->peaks, &ByteBounds::exact));
      return seen && seen->fits && reaches_requests(input, *seen);
    });
    return is_blind ? std::nullopt : confirmed(input, found);
  }

  [[nodiscard]] std::optional<FirstOverflow> first_overflow(const Variation& input) const {
    const auto culprit = [&](Integer value) {
      return survey_.overflow(with(held_, input.id, value), 32);
    };
    const auto is_safe = [&](Integer value) { return culprit(value) == nullptr; };
    const std::optional<Integer> start = start_where(input, is_safe);
    if (!start) return std::nullopt;
    const std::optional<Integer> first =
        accepted_near(input, last_where(*start, input.range.high, is_safe) + 1, 1);
    const SizeWrap* size = first ? culprit(*first) : nullptr;
    if (size == nullptr) return std::nullopt;
    return FirstOverflow{*first, survey_.footprint().sites[size->site].where};
  }

  /// Whether `formula` names nothing but the inputs and, if allowed, iteration numbers.
  [[nodiscard]] bool is_printable(const Expr& formula, bool with_iterations = false) const {
    return formula.weight() <= heaviest_formula &&
           std::ranges::all_of(symbols_of(formula), [&](const Expr& each) {
             const Symbol& symbol = each.symbol();
             if (symbol.kind == Symbol::Kind::Iteration) return with_iterations;
             return symbol.kind == Symbol::Kind::Input && held_.contains(symbol.id);
           });
  }

  [[nodiscard]] std::function<std::string(const Symbol&)> names() const {
    return [this](const Symbol& symbol) {
      return symbol.kind == Symbol::Kind::Iteration ? "turn"
                                                    : survey_.footprint().inputs[symbol.id].name;
    };
  }

  /// `check` returns whether a run agrees, or nothing where the run cannot tell.
  template <class Check>
  [[nodiscard]] bool is_confirmed(const Check& check) const {
    int agreeing = 0;
    for (const auto& [point, seen] : observations_) {
      if (!seen || !seen->succeeds || !is_valid(point)) continue;
      const std::optional<bool> result = check(point, *seen);
      if (result == false) return false;
      if (result) ++agreeing;
    }
    return agreeing > 0;
  }

  void add_peaks(Formulas& formulas) {
    const ByPeak<std::optional<Expr>> peaks = survey_.peaks();
    for (std::size_t i = 0; i < peaks.size(); ++i) {
      const std::optional<Expr>& peak = peaks[i];
      if (!peak || peak->constant() || !is_printable(*peak)) continue;
      const auto check = [&](const InputPoint& point, const Observation& seen) {
        // Past the bytes that a report can count, a run says nothing.
        if (seen.peaks[i].min == Bytes(unbounded)) return std::optional<bool>();
        if (!agrees(*peak, point, seen.peaks[i])) return std::optional(false);
        const bool is_upper_bound = survey_.may_stay_idle() || has_ranks(survey_.footprint());
        const bool is_whole = is_upper_bound && seen.peaks[i].max &&
                              evaluated(*peak, point).constant() == seen.peaks[i].max->count();
        return seen.peaks[i].exact() || is_whole ? std::optional(true) : std::nullopt;
      };
      if (is_confirmed(check))
        formulas.peaks[i] = {to_string(*peak, names()), over(formulas.inputs, *peak)};
    }
  }

  /// `formula`, with symbols that index `inputs` and not the footprint's.
  [[nodiscard]] std::optional<Expr> over(const std::vector<InputSummary>& inputs,
                                         const Expr& formula) const {
    bool is_whole = true;
    const Expr value = rewrite(formula, [&](const Expr& part) -> std::optional<Expr> {
      if (part.op() != Op::Symbol) return std::nullopt;
      const auto input = std::ranges::find(inputs, names()(part.symbol()), &InputSummary::name);
      is_whole = is_whole && input != inputs.end();
      return Expr({Symbol::Kind::Input, static_cast<std::uint32_t>(input - inputs.begin())},
                  Range());
    });
    return is_whole ? std::optional(value) : std::nullopt;
  }

  void add_sizes(Formulas& formulas) const {
    std::set<std::tuple<Location, std::string, std::string>> seen_before;
    for (const SizeTerm& size : survey_.sizes()) {
      const Site& site = survey_.footprint().sites[size.site];
      if (size.bytes.constant() || site.path.empty() || !is_printable(size.bytes, true) ||
          formulas.sizes.size() == most_sizes)
        continue;
      const auto check = [&](const InputPoint& point, const Observation& seen) {
        const Range value = evaluated(size.bytes, point).range();
        const auto [first, last] = seen.sizes.equal_range(site.where);
        const bool is_seen = std::any_of(
            first, last, [&](const auto& each) { return !intersect(each.second, value).empty(); });
        return first == last ? std::nullopt : std::optional(is_seen);
      };
      const std::string text = to_string(size.bytes, names());
      if (seen_before.emplace(site.where, site.title(), text).second && is_confirmed(check))
        formulas.sizes.push_back({site, size.space, text});
    }
  }

  void add_conditions(Formulas& formulas) const {
    if (formulas.sizes.empty() && formulas.peaks == ByPeak<Formula>()) return;
    for (const InputSummary& input : formulas.inputs)
      formulas.conditions.push_back(input.name + " >= 1");
    for (const Expr& condition : survey_.range_of_formulas()) {
      const bool is_relevant = std::ranges::any_of(symbols_of(condition), [&](const Expr& each) {
        return survey_.relevant().contains(each.symbol().id);
      });
      if (!is_relevant || !is_printable(condition)) continue;
      formulas.conditions.push_back(condition_text(condition, names()));
      // A higher floor makes `n >= 1` needless.
      const std::vector<Expr> symbols = symbols_of(condition);
      const bool is_floor = condition.op() == Op::Negative && symbols.size() == 1 &&
                            (condition.operands()[0] + symbols[0]).constant() > 0;
      if (is_floor) std::erase(formulas.conditions, to_string(symbols[0], names()) + " >= 1");
    }
    if (survey_.may_stay_idle()) formulas.conditions.emplace_back("the run takes any memory");
  }

  Survey& survey_;
  std::vector<Variation> inputs_;
  const ConcreteRun& run_;
  InputPoint held_;
  std::map<InputPoint, std::optional<Observation>> observations_;
  // The same program gets the same report.
  // NOLINTNEXTLINE(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
  std::mt19937_64 random_{1};
};

}  // namespace

Observation observe(const Footprint& footprint, const Estimate& estimate) {
  Observation seen{.fits = estimate.verdict == Verdict::Fits && footprint.wrapped_sizes.empty()};
  seen.succeeds = !estimate.ends_early &&
                  std::ranges::count(estimate.uncertainties, Uncertainty::Kind::NoSuccess,
                                     &Uncertainty::kind) == 0;
  seen.peaks = peaks_of(estimate);
  for (const Allocation& request : footprint.allocations)
    seen.sizes.emplace(footprint.sites[request.site].where, request.bytes.range());
  return seen;
}

Formulas explore(Survey& survey, std::vector<Variation> inputs, const ConcreteRun& run) {
  return Explorer(survey, std::move(inputs), run).run();
}

}  // namespace vramfit
