#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/footprint/site.h"

namespace vramfit {

/// What a rule knows of a plain edit that would remove its finding. Rules see no source, so the
/// pipeline writes the edit and tries it.
struct Remedy {
  enum class Kind : std::uint8_t {
    None,
    Release,        ///< `buffer`, which is allocated `at`, with `call` before its scope is left.
    ReleaseMember,  ///< `buffer`, with `call`, beside the others in the function that holds `at`.
    ReplaceCall,    ///< The release `at`, by `call`.
    Widen,          ///< The arithmetic `at`.
  };
  Kind kind = Kind::None;
  Location at{};
  std::string call{};
  std::string buffer{};
  bool is_always = true;  ///< False where some paths do release the buffer, or hand it on.
};

/// Replaces some bytes of one line.
struct TextEdit {
  Location where{};
  unsigned length = 0;
  std::string text{};  ///< `\n` starts a new line, whatever the file's lines end with.
  std::string line{};  ///< As it is before the edit, without its ending.

  friend auto operator<=>(const TextEdit&, const TextEdit&) = default;
};

/// Edits with which the program was analysed again, and lacked the finding.
struct Fix {
  std::string description{};
  std::vector<TextEdit> edits{};  ///< In the order of their places. Empty where there is no fix.
};

/// One line, with all the edits to it made.
struct LineChange {
  Location where;
  std::string before;
  std::vector<std::string> after;
};

/// `edits` are in order, and do not overlap.
std::vector<LineChange> line_changes(const std::vector<TextEdit>& edits);

}  // namespace vramfit
