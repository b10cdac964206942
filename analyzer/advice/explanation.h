#pragma once

#include <string>
#include <vector>

#include "analyzer/advice/savings.h"
#include "analyzer/advice/timeline.h"
#include "analyzer/advice/trees.h"

namespace vramfit::advice {

/// How the total follows one input, from an execution at each point.
struct Curve {
  struct Point {
    Integer value = 0;
    ByteBounds peak;
    ByteBounds total;
  };
  std::string input;
  Integer value = 0;  ///< At which the rest of the report is made.
  std::vector<Point> points;
};

/// Whether a card holds what the program asks for on the target.
struct CardFit {
  DeviceProfile device;
  ByteBounds total;
  Verdict verdict = Verdict::Unknown;
};

/// All that the full report says beyond a check.
struct Explanation {
  /// Such as "`n` = 512", where the inputs were left open and the rest is for this choice of them.
  std::string inputs;
  Estimate estimate;
  std::vector<Holding> holdings;
  Trees trees;
  Timeline timeline;
  Savings savings;
  std::vector<Curve> curves;
  std::vector<CardFit> cards;  ///< Smallest first.
};

}  // namespace vramfit::advice
