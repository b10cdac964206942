#pragma once

#include <map>
#include <set>
#include <tuple>

#include "driver/project/build/build.h"
#include "driver/project/programs/source_index.h"

namespace vramfit::project {

/// Finds the programs that may link a unit. It compiles only files that name its symbols.
class Reach {
 public:
  /// Grows with the folders, the macros and the output folders that two units share.
  using Closeness = std::tuple<std::size_t, bool, bool, std::size_t>;

  Reach(const Build& build, SourceIndex& index, IsSupplied is_supplied)
      : build_(build), index_(index), is_supplied_(std::move(is_supplied)) {}

  /// Indexes of the candidates that may hold the unit. It may name too many.
  std::set<std::size_t> candidates_with(UnitId id);
  /// The units that need one of its symbols, among those that no link command places.
  const UnitIds& users(UnitId id);
  /// Whether it may be linked only for what it does before `main`.
  bool is_self_starting(UnitId id);
  /// Whether `user` names device code that `id` offers to other files.
  bool shares_device_code(UnitId id, UnitId user);

  Closeness closeness(UnitId left, UnitId right);
  /// Whether another program's `main` is closer to `id` than `main` is.
  bool is_closer_to_another(UnitId id, UnitId main);
  [[nodiscard]] bool is_supplied(const std::string& symbol) const { return is_supplied_(symbol); }

 private:
  const UnitIds& unplaced();
  void add_guessed_candidates(UnitId id, std::set<std::size_t>& found);

  const Build& build_;
  SourceIndex& index_;
  IsSupplied is_supplied_;
  std::optional<UnitIds> unplaced_;
  std::map<UnitId, UnitIds> users_;
  std::map<UnitId, Closeness> closest_main_;
};

}  // namespace vramfit::project
