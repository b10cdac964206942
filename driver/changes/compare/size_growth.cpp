#include "driver/changes/compare/size_growth.h"

#include <fmt/format.h>

#include <cmath>

#include "analyzer/support/lists.h"
#include "driver/changes/compare/call_sizes.h"
#include "driver/changes/compare/counterparts.h"
#include "driver/changes/compare/growth.h"
#include "report/text/text_layout.h"

namespace vramfit::changes {
namespace {

constexpr std::array magnitudes{10U, 8U, 6U, 13U, 16U, 20U, 24U, 28U, 32U, 34U};
constexpr unsigned choices_tried = 6;
constexpr unsigned scattered_points = 24;
/// No card holds more, so such values show nothing.
constexpr double largest_plausible = 0x1p38;

struct Sides {
  double before = 0;
  double after = 0;
};

using Measure = std::function<Sides(const Point&)>;
using SymbolIds = std::set<std::uint32_t>;

std::string bytes_text(double bytes) { return to_string(Bytes(static_cast<Integer>(bytes))); }

std::string label_of(const Site& site) {
  if (!site.name.empty()) return site.name;
  return site.call.empty() ? site.spelling : site.call;
}

/// By the place where each is now, and then by less and less of what describes it.
template <class Item>
Counterparts<Item> match_places(const std::vector<Item>& base, const std::vector<Item>& head,
                                const Edits& edits) {
  const auto lines = [&](const Item& each) {
    const bool is_old = !base.empty() && &each >= base.data() && &each <= &base.back();
    std::string key;
    for (const Frame& frame : each.site.path)
      key += place(is_old ? edits.followed(frame.where) : frame.where) + ' ';
    return key;
  };
  const auto calls = [](const Item& each) {
    return fmt::format("{} {}", label_of(each.site),
                       fmt::join(mapped(each.site.path, &Frame::function), " "));
  };
  Counterparts pairs(base, head);
  pairs.by([&](const Item& each) { return key_of(calls(each), each.site.size_text, lines(each)); });
  pairs.by([&](const Item& each) { return key_of(calls(each), each.site.size_text); });
  pairs.by([&](const Item& each) { return key_of(calls(each), lines(each)); });
  pairs.by([](const Item& each) { return key_of(label_of(each.site), each.site.size_text); });
  pairs.by(calls);
  pairs.by([](const Item& each) { return label_of(each.site); });
  pairs.by([&](const Item& each) { return key_of(each.site.call, lines(each)); });
  return pairs;
}

class FunctionComparison {
 public:
  FunctionComparison(const SizeSurvey& base, const SizeSurvey& head,
                     const project::GrowthThreshold& threshold, SizeChanges& out)
      : base_(base, symbols_),
        head_(head, symbols_),
        is_base_whole_(!base.is_cut_short),
        threshold_(threshold),
        out_(out) {}

  void compare_requests(const Edits& edits) {
    const Counterparts pairs = match_places(base_.sites(), head_.sites(), edits);
    has_lost_site_ = !pairs.single_bases().empty();
    for (std::size_t i = 0; i < head_.sites().size(); ++i) {
      if (const SizedSite* old = pairs.base_of(i)) {
        compare_site(old - base_.sites().data(), i);
      } else if (is_base_whole_) {
        add_new_site(i);
      }
    }
  }

  void compare_unseen_calls(const Edits& edits) {
    const Counterparts pairs = match_places(base_.unseen(), head_.unseen(), edits);
    for (std::size_t i = 0; i < head_.unseen().size(); ++i) {
      const SizedCall& now = head_.unseen()[i];
      const SizedCall* old = pairs.base_of(i);
      const auto value = &UnseenCall::Number::value;
      if (old != nullptr && std::ranges::equal(old->numbers, now.numbers, {}, value, value))
        continue;
      out_.unfollowed.push_back(now.site);
      if (old == nullptr || old->numbers.size() != now.numbers.size()) continue;
      for (std::size_t k = 0; k < now.numbers.size(); ++k) {
        if (now.numbers[k].is_wide) compare_number(*old, now, k);
      }
    }
  }

 private:
  /// Where a symbol of the head's is neither an input nor the base's, it is as small as can be.
  [[nodiscard]] Point least_unknowns(const SymbolIds& before, const SymbolIds& after) const {
    Point start;
    for (const std::uint32_t id : after) {
      if (!symbols_.is_input(id) && !before.contains(id)) start.fixed[id] = 0;
    }
    return start;
  }

  [[nodiscard]] std::optional<Point> point_of_growth(const Measure& measure, Point point) const {
    for (const unsigned magnitude : magnitudes) {
      point.magnitude = magnitude;
      for (point.salt = 0; point.salt < choices_tried; ++point.salt) {
        const auto [before, after] = measure(point);
        if ((before <= largest_plausible || magnitude == magnitudes[2]) &&
            passes_threshold(before, after, threshold_))
          return point;
      }
    }
    return std::nullopt;
  }

  static bool ever_shrinks(const Measure& measure, Point point) {
    const auto shrinks = [&] {
      const auto [before, after] = measure(point);
      return after < before * (1 - 1e-9);
    };
    for (point.magnitude = point.salt = 0; point.salt < scattered_points; ++point.salt) {
      if (shrinks()) return true;
    }
    return std::ranges::any_of(std::array{1U, magnitudes.back()}, [&](unsigned magnitude) {
      point.magnitude = magnitude;
      return shrinks();
    });
  }

  /// Where buffers merge, one grows and the function takes no more.
  bool adds_to_total(const Point& point, double bytes) {
    return !has_lost_site_ || head_.held(point).back() - base_.held(point).back() >= bytes / 2;
  }

  /// The inputs that change `figure`, with their values.
  std::string values_text(const SymbolIds& ids, const Point& point,
                          const std::function<double(const Point&)>& figure) const {
    std::vector<std::string> values;
    for (const std::uint32_t id : ids) {
      const Integer value = symbols_.value_of(id, point);
      const auto matters = [&](Integer other) {
        Point moved = point;
        moved.fixed[id] = other;
        return std::abs(figure(moved) - figure(point)) > 0.02 * figure(point);
      };
      if (symbols_.is_input(id) && (matters(value / 16) || matters(16 * value + 1)))
        values.push_back(fmt::format("`{}` = {}", symbols_.name(id), to_string(value)));
    }
    return fmt::format("{}", fmt::join(values, ", "));
  }

  struct Change {
    const Site& old;
    const Site& now;
    std::optional<std::pair<Expr, Expr>> formulas;  ///< Where they say all of it.
    SymbolIds symbols;
    Measure measure;
  };

  Growth describe(Growth::Kind kind, const Change& change, const Point& point) const {
    const auto [before, after] = change.measure(point);
    const auto factor = [&](const Point& at) {
      return change.measure(at).after / std::max(change.measure(at).before, 1.0);
    };
    const std::string from = change.formulas ? symbols_.text_of(change.formulas->first) : "";
    const std::string to = change.formulas ? symbols_.text_of(change.formulas->second) : "";
    const bool is_written = !change.old.size_text.empty() && !change.now.size_text.empty() &&
                            change.old.size_text != change.now.size_text;
    Growth growth{kind, change.now, "", values_text(change.symbols, point, factor), after - before};
    if (!change.symbols.empty() && !from.empty() && !to.empty()) {
      growth.text = fmt::format("grows from `{}` to `{}` bytes", from, to);
    } else if (!change.symbols.empty() && is_written) {
      growth.text =
          fmt::format("grows from `{}` to `{}`", change.old.size_text, change.now.size_text);
    } else {
      growth.text = fmt::format("grows from {} to {}", bytes_text(before), bytes_text(after));
      growth.values = values_text(change.symbols, point,
                                  [&](const Point& at) { return change.measure(at).after; });
      const auto is_unnamed = [&](std::uint32_t id) { return !symbols_.is_input(id); };
      if (std::ranges::any_of(change.symbols, is_unnamed)) growth.text += ", for example";
    }
    if (before > 0) growth.text += fmt::format(" ({:.3g} times)", std::min(factor(point), 999.0));
    if (factor(point) > 999 && before > 0) growth.text.insert(growth.text.size() - 1, " or more");
    return growth;
  }

  void compare_site(std::size_t was, std::size_t is) {
    const SizedSite& old = base_.sites()[was];
    const SizedSite& now = head_.sites()[is];
    const Measure measure = [&](const Point& at) -> Sides {
      return {base_.held(at)[was], head_.held(at)[is]};
    };
    SymbolIds ids = head_.symbols_at(is);
    const Point start = least_unknowns(base_.symbols_at(was), ids);
    const std::optional<Point> point = point_of_growth(measure, start);
    if (!point && ids == base_.symbols_at(was)) out_.no_larger.push_back(now.site);
    if (!point || ever_shrinks(measure, start)) return;
    const auto [before, after] = measure(*point);
    if (!adds_to_total(*point, after - before)) return;
    ids.merge(base_.symbols_at(was));
    Change change{old.site, now.site, std::nullopt, std::move(ids), measure};
    if (old.sizes.size() == 1 && now.sizes.size() == 1 && old.sizes != now.sizes)
      change.formulas = {old.sizes[0], now.sizes[0]};
    out_.growths.push_back(describe(Growth::Kind::Larger, change, *point));
  }

  void add_new_site(std::size_t is) {
    const SizedSite& now = head_.sites()[is];
    const Measure measure = [&](const Point& at) -> Sides { return {0, head_.held(at)[is]}; };
    const std::optional<Point> point = point_of_growth(measure, {});
    if (!point || !adds_to_total(*point, measure(*point).after)) return;
    // An alternative to a buffer that was there takes no more than that.
    if (head_.held(*point).back() <= base_.held(*point).back()) return;
    const std::string formula = now.sizes.size() == 1 ? symbols_.text_of(now.sizes[0]) : "";
    std::string text = "is new";
    if (head_.symbols_at(is).empty()) {
      text += ", and takes " + bytes_text(measure(*point).after);
    } else if (!formula.empty()) {
      text += fmt::format(", and takes `{}` bytes", formula);
    } else if (!now.site.size_text.empty()) {
      text += fmt::format(", with a size of `{}`", now.site.size_text);
    } else if (now.site.name.empty()) {
      // A library's scratch memory, of which nothing is known.
      return;
    }
    out_.growths.push_back({Growth::Kind::Added, now.site, text, "", measure(*point).after});
  }

  void compare_number(const SizedCall& old, const SizedCall& now, std::size_t index) {
    const Expr& before = old.numbers[index].value;
    const Expr& after = now.numbers[index].value;
    const Measure measure = [&](const Point& at) -> Sides {
      return {symbols_.value_of(before, at).value_or(0), symbols_.value_of(after, at).value_or(0)};
    };
    const auto ids_of = [](const Expr& expr) {
      SymbolIds ids;
      for (const Expr& each : symbols_of(expr)) ids.insert(each.symbol().id);
      return ids;
    };
    SymbolIds ids = ids_of(after);
    const Point start = least_unknowns(ids_of(before), ids);
    const std::optional<Point> point = point_of_growth(measure, start);
    if (!point || ever_shrinks(measure, start)) return;
    ids.merge(ids_of(before));
    out_.growths.push_back(describe(Growth::Kind::Passed,
                                    {old.site, now.site, std::pair(before, after), ids, measure},
                                    *point));
  }

  SharedSymbols symbols_;
  CallSizes base_;
  CallSizes head_;
  bool is_base_whole_;
  bool has_lost_site_ = false;
  const project::GrowthThreshold& threshold_;
  SizeChanges& out_;
};

}  // namespace

SizeChanges compare_sizes(std::span<const SizeSurvey> base, std::span<const SizeSurvey> head,
                          const Edits& edits, const project::GrowthThreshold& threshold) {
  const auto address = [](const SizeSurvey& each) { return &each; };
  const std::vector<const SizeSurvey*> before = mapped(base, address);
  const std::vector<const SizeSurvey*> after = mapped(head, address);
  Counterparts pairs(before, after);
  pairs.by([](const SizeSurvey* each) { return each->function.name; });
  // Its parameters have changed, or it has got an overload.
  pairs.by([](const SizeSurvey* each) {
    return each->function.name.substr(0, each->function.name.find('('));
  });
  SizeChanges changes;
  for (std::size_t i = 0; i < after.size(); ++i) {
    const Footprint& footprint = after[i]->footprint;
    for (const Allocation& request : footprint.allocations)
      changes.seen.push_back(footprint.sites[request.site]);
    if (pairs.base_of(i) == nullptr) continue;
    FunctionComparison comparison(**pairs.base_of(i), *after[i], threshold, changes);
    comparison.compare_requests(edits);
    comparison.compare_unseen_calls(edits);
  }
  return changes;
}

}  // namespace vramfit::changes
