#pragma once

#include <span>
#include <string>
#include <vector>

namespace vramfit::changes {

/// The old lines from `old_begin` up to `old_end` became the new ones. They count from zero.
struct Hunk {
  std::size_t old_begin = 0;
  std::size_t old_end = 0;
  std::size_t new_begin = 0;
  std::size_t new_end = 0;

  friend bool operator==(const Hunk&, const Hunk&) = default;
};

/// A shortest edit, in order. Where that has more than 2000 lines, one hunk covers all that
/// differs.
std::vector<Hunk> diff_lines(std::span<const std::string> before,
                             std::span<const std::string> after);

}  // namespace vramfit::changes
