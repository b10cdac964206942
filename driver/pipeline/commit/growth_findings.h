#pragma once

#include "driver/changes/blame/size_cause.h"
#include "driver/changes/compare/size_growth.h"
#include "driver/pipeline/commit/function_check.h"

namespace vramfit::pipeline {

/// The function that a call is of, without its scope or its object.
std::string callee_name(const Site& site);

/// Collects what has grown in all the compilations of a change, and gives one finding for each
/// edit that caused some.
class GrowthFindings {
 public:
  explicit GrowthFindings(const ChangeContext& context);

  /// `owner` is any number of the caller's.
  void add(const changes::SizeChanges& changes, std::size_t owner);
  void add_statics(const FunctionCheck& base, const FunctionCheck& head, std::size_t owner);
  [[nodiscard]] bool empty() const { return grown_.empty(); }
  /// Whether the call is of the project's, and may lead to an allocation.
  bool may_allocate(const Site& call);
  /// Each with its owner. The allocations are the related places.
  std::vector<std::pair<std::size_t, Finding>> findings();

  changes::SizeCauses causes;

 private:
  struct Grown {
    changes::Growth growth;
    const changes::Edit* cause;
    std::size_t owner;
  };

  std::vector<project::FileLine> calls_of(const Site& site);
  bool is_refuted(const Grown& grown);
  [[nodiscard]] Finding finding_for(std::span<const Grown* const> group) const;

  const ChangeContext& context_;
  std::vector<Grown> grown_;
  std::vector<Site> no_larger_;
  std::vector<Site> seen_;
};

}  // namespace vramfit::pipeline
