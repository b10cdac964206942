#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace vramfit {

/// Follows a file's `#if` directives, to tell the code that a build for Windows leaves out.
class WindowsBranches {
 public:
  /// `words` are the tokens of a directive, after the `#`.
  void read(std::span<const std::string_view> words);
  /// Whether the text that follows was written for another system, or for a width of `long`.
  [[nodiscard]] bool is_foreign() const;

 private:
  struct Group {
    bool is_foreign = false;  ///< Its current branch.
    bool is_settled = false;  ///< Windows takes no later branch.
  };

  std::vector<Group> groups_;
};

}  // namespace vramfit
