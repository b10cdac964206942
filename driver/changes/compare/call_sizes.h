#pragma once

// What one call of a function asks for, in a form that can be held against another revision's.
// The two sides are separate executions, so their symbols are made one by name.

#include <map>
#include <set>

#include "analyzer/library/fault_search.h"

namespace vramfit::changes {

/// A value for every symbol.
struct Point {
  unsigned magnitude = 0;  ///< Each count is two to this power. With zero, each has its own.
  unsigned salt = 0;       ///< Decides the flags, and those own values.
  std::map<std::uint32_t, Integer> fixed{};
};

class SharedSymbols {
 public:
  /// `expr` in these symbols, where counts are positive and nothing overflows.
  Expr shared(const Expr& expr, const Footprint& footprint);
  [[nodiscard]] Integer value_of(std::uint32_t id, const Point& point) const;
  /// Empty where the formula has none, or a negative one.
  [[nodiscard]] std::optional<double> value_of(const Expr& expr, const Point& point) const;
  [[nodiscard]] bool is_input(std::uint32_t id) const { return entries_[id].is_input; }
  [[nodiscard]] const std::string& name(std::uint32_t id) const { return entries_[id].name; }
  /// Empty where it is too long to read, or needs a number that has no name.
  [[nodiscard]] std::string text_of(const Expr& expr) const;

 private:
  struct Entry {
    std::string name;
    Range range;
    bool is_input;
    bool is_choice;
  };

  std::vector<Entry> entries_;
  std::map<std::string, std::uint32_t> ids_;
};

/// The requests that are made from one place, by one chain of calls.
struct SizedSite {
  Site site;
  Space space = Space::Device;
  std::vector<Expr> sizes{};  ///< Each once.
};

struct SizedCall {
  Site site;
  std::vector<UnseenCall::Number> numbers;
};

class CallSizes {
 public:
  CallSizes(const SizeSurvey& survey, SharedSymbols& symbols);

  [[nodiscard]] const std::vector<SizedSite>& sites() const { return sites_; }
  [[nodiscard]] const std::vector<SizedCall>& unseen() const { return unseen_; }
  /// The most that each site holds at once, on whichever path, and last that of all together.
  const std::vector<double>& held(const Point& point);
  /// The symbols of a site's sizes, and of the loops around it.
  [[nodiscard]] std::set<std::uint32_t> symbols_at(std::size_t site) const;

 private:
  struct Step {
    enum class Kind : std::uint8_t { Take, Release, Repeat, Choose };
    Kind kind = Kind::Take;
    std::size_t site = 0;
    Expr amount{};  ///< Bytes, or iterations.
    std::vector<std::vector<Step>> bodies{};
  };
  struct Levels {
    std::vector<double> live;
    std::vector<double> most;
  };

  std::optional<Step> step_for(AllocationId id, Step::Kind kind);
  std::vector<Step> steps_of(const Events& events, std::vector<Expr> loops);
  void walk(std::span<const Step> steps, const Point& point, Levels& levels) const;

  const Footprint& footprint_;
  SharedSymbols& symbols_;
  std::vector<SizedSite> sites_;
  std::vector<std::vector<Expr>> loops_;  ///< For each site.
  std::map<std::pair<std::vector<Location>, Space>, std::size_t> rows_;
  std::map<AllocationId, Expr> bytes_;
  std::vector<SizedCall> unseen_;
  std::vector<Step> steps_;
  std::map<std::tuple<unsigned, unsigned, std::map<std::uint32_t, Integer>>, std::vector<double>>
      held_;
};

}  // namespace vramfit::changes
