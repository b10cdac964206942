// Both searches halve the range of one index at a time, until a formula no longer depends on it.
#include "analyzer/estimate/grid.h"

#include <map>
#include <span>

#include "analyzer/estimate/bounds.h"

namespace vramfit {
namespace {

constexpr int most_halvings = 2500;

bool is_index(const Expr& symbol) {
  return symbol.symbol().kind == Symbol::Kind::Input && symbol.symbol().id < Grid::axes;
}

bool is_from_host(const Expr& symbol) {
  return symbol.symbol().kind == Symbol::Kind::Input && !is_index(symbol);
}

Expr narrowed(const Expr& expr, const Expr& symbol, Range range) {
  return substitute(expr, symbol, range.single() ? Expr(range.low) : Expr(symbol.symbol(), range));
}

std::array<Range, 2> halves(Range range) {
  const Integer middle = range.low + (range.high - range.low) / 2;
  return {Range{middle + 1, range.high}, Range{range.low, middle}};
}

class Summation {
 public:
  Summation(const Grid& grid, unsigned first_axis, bool upper) : upper_(upper) {
    for (unsigned axis = first_axis; axis < Grid::axes; ++axis) {
      if (grid.extents[axis].constant() > 1) {
        indexes_.push_back(grid.index(axis));
        ranges_.push_back(indexes_.back().range());
      } else {
        other_threads_ = other_threads_ * grid.extents[axis];
      }
    }
  }

  Expr of(const Expr& each) { return over_box(each) * other_threads_; }

 private:
  Expr over_box(const Expr& each) {
    for (std::size_t i = 0; i < indexes_.size() && budget_ > 0; ++i) {
      const Range whole = ranges_[i];
      if (whole.single() || each.range().single() || !mentions(each, indexes_[i])) continue;
      --budget_;
      Expr total = 0;
      for (const Range half : halves(whole)) {
        ranges_[i] = half;
        total = total + over_box(narrowed(each, indexes_[i], half));
      }
      ranges_[i] = whole;
      return total;
    }
    const Amount bounds = Grid::of_any_thread(Amount::exactly(each));
    Expr total = upper_ ? bounds.high : bounds.low;
    for (const Range range : ranges_) total = total * (range.high - range.low + 1);
    return total;
  }

  bool upper_;
  std::vector<Expr> indexes_;
  std::vector<Range> ranges_;
  Expr other_threads_ = 1;
  int budget_ = most_halvings;
};

class Search {
 public:
  Search(Integer floor, int& budget) : floor_(floor), budget_(budget) {}

  /// `open` holds the symbols that are not fixed yet; the first has `range`.
  void explore(const Expr& value, const Expr& condition, std::span<const Expr> open, Range range) {
    if (condition.range().high <= 0 || value.range().high <= best.value_or(floor_)) return;
    if (condition.constant() && value.constant()) {
      best = value.constant();
      return;
    }
    if (open.empty() || --budget_ < 0) return;
    if (range.single() || (!mentions(value, open[0]) && !mentions(condition, open[0]))) {
      const Range fixed = Range::of(range.low);
      explore(narrowed(value, open[0], fixed), narrowed(condition, open[0], fixed), open.subspan(1),
              open.size() > 1 ? open[1].range() : Range{});
      return;
    }
    for (const Range half : halves(range))
      explore(narrowed(value, open[0], half), narrowed(condition, open[0], half), open, half);
  }

  std::optional<Integer> best;

 private:
  Integer floor_;
  int& budget_;
};

/// How far `value` moves with one step of `symbol`, near the first thread.
Integer stride(Expr value, const Expr& symbol, std::span<const Expr> all) {
  for (const Expr& other : all) {
    if (other != symbol) value = substitute(value, other, other.range().low);
  }
  const Integer first = symbol.range().low;
  const Range values = narrowed(value, symbol, {first, first + 1}).range();
  return values.high - values.low;
}

}  // namespace

Expr Grid::index(unsigned axis) const {
  const Integer last = extents.at(axis).range().high - 1;
  return last <= 0 ? Expr(0) : Expr({Symbol::Kind::Input, axis, 0}, {0, last});
}

Amount Grid::of_any_thread(const Amount& each) {
  const auto is_uniform = [](const Expr& expr) {
    return std::ranges::all_of(symbols_of(expr), is_from_host);
  };
  return {is_uniform(each.low) ? each.low : std::max<Integer>(lowest(each.low, {}), 0),
          is_uniform(each.high) ? each.high : std::min(highest(each.high, {}), endless)};
}

Amount Grid::sum(const Amount& each) const {
  return {Summation(*this, 0, false).of(each.low), Summation(*this, 0, true).of(each.high)};
}

Amount Grid::block_sum(const Amount& each) const {
  return {Summation(*this, first_thread_axis, false).of(each.low),
          Summation(*this, first_thread_axis, true).of(each.high)};
}

std::optional<Integer> highest_attained(const Expr& value, const Expr& condition, Integer floor,
                                        int& budget) {
  std::vector<Expr> open = symbols_of(value);
  for (const Expr& symbol : symbols_of(condition)) {
    if (!mentions(value, symbol)) open.push_back(symbol);
  }
  std::erase_if(open, [](const Expr& symbol) {
    return !is_index(symbol) && symbol.symbol().kind != Symbol::Kind::Iteration;
  });
  std::multimap<Integer, Expr, std::greater<>> by_stride;
  for (const Expr& symbol : open) by_stride.emplace(stride(value, symbol, open), symbol);
  open.clear();
  for (const auto& [step, symbol] : by_stride) open.push_back(symbol);
  Search search(floor, budget);
  search.explore(value, condition, open, open.empty() ? Range{} : open[0].range());
  return search.best;
}

}  // namespace vramfit
