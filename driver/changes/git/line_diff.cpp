// Myers's algorithm. Diagonal k holds the points that have used k more old lines than new ones.
#include "driver/changes/git/line_diff.h"

#include <algorithm>

namespace vramfit::changes {
namespace {

using Index = std::ptrdiff_t;
using Lines = std::span<const std::string>;
/// After d edits: how many old lines are used on the diagonals -d, -d + 2, ..., d.
using Front = std::vector<Index>;

constexpr Index most_edits = 2000;

/// Whether the best path to element `i` of the next front ends by inserting a line.
bool inserts(const Front& earlier, Index i) {
  return i == 0 || (i < std::ssize(earlier) && earlier[i - 1] < earlier[i]);
}

std::vector<Hunk> trace_back(const std::vector<Front>& fronts, Index i) {
  std::vector<Hunk> hunks;
  for (Index edits = std::ssize(fronts) - 1; edits > 0; --edits) {
    const Front& earlier = fronts[edits - 1];
    const bool inserted = inserts(earlier, i);
    if (!inserted) --i;
    const std::size_t old_line = earlier[i];
    const std::size_t new_line = earlier[i] - (2 * i - (edits - 1));
    const Hunk step{old_line, old_line + (inserted ? 0 : 1), new_line,
                    new_line + (inserted ? 1 : 0)};
    if (hunks.empty() || hunks.back().old_begin != step.old_end) hunks.push_back(step);
    hunks.back().old_begin = step.old_begin;
    hunks.back().new_begin = step.new_begin;
  }
  std::ranges::reverse(hunks);
  return hunks;
}

Hunk all_that_differs(Lines before, Lines after) {
  const std::size_t start = std::ranges::mismatch(before, after).in1 - before.begin();
  Hunk hunk{start, before.size(), start, after.size()};
  while (std::min(hunk.old_end, hunk.new_end) > start &&
         before[hunk.old_end - 1] == after[hunk.new_end - 1]) {
    --hunk.old_end;
    --hunk.new_end;
  }
  return hunk;
}

}  // namespace

std::vector<Hunk> diff_lines(Lines before, Lines after) {
  std::vector<Front> fronts;
  for (Index edits = 0; edits <= most_edits; ++edits) {
    fronts.emplace_back();
    for (Index i = 0; i <= edits; ++i) {
      Index x = 0;
      if (edits > 0) {
        const Front& earlier = fronts[edits - 1];
        x = inserts(earlier, i) ? earlier[i] : earlier[i - 1] + 1;
      }
      Index y = x - (2 * i - edits);
      for (; x < std::ssize(before) && y < std::ssize(after) && before[x] == after[y]; ++y) ++x;
      fronts.back().push_back(x);
      if (x >= std::ssize(before) && y >= std::ssize(after)) return trace_back(fronts, i);
    }
  }
  return {all_that_differs(before, after)};
}

}  // namespace vramfit::changes
