#pragma once

// Compares the sizes that each function asks for before and after a change. A size has grown where
// it passes the threshold at some values of its inputs, and is no smaller at any that were tried.

#include "analyzer/library/fault_search.h"
#include "driver/changes/git/source_edits.h"
#include "driver/project/config/configuration.h"

namespace vramfit::changes {

struct Growth {
  enum class Kind : std::uint8_t {
    Larger,
    Added,
    Passed,  ///< A size that goes to a call which was not followed.
  };
  Kind kind = Kind::Larger;
  Site site;
  /// As in "grows from `4*n` to `8*n` bytes (2 times)", or "is new, and takes 8.0 MiB".
  std::string text;
  std::string values{};  ///< Those at which the figures of `text` hold, where that matters.
  double bytes = 0;      ///< Of the growth, for putting them in order.
};

struct SizeChanges {
  std::vector<Growth> growths;
  std::vector<Site> seen;        ///< Every request of the head.
  std::vector<Site> unfollowed;  ///< The calls not followed that are new, or get other numbers.
  std::vector<Site> no_larger;   ///< The requests whose sizes are known not to have grown.
};

/// Functions are paired by name, and one that only the head has is seen through its callers.
SizeChanges compare_sizes(std::span<const SizeSurvey> base, std::span<const SizeSurvey> head,
                          const Edits& edits, const project::GrowthThreshold& threshold);

}  // namespace vramfit::changes
