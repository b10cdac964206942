#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analyzer/program/notes.h"

namespace clang {
class ASTContext;
}

namespace vramfit {

struct Transcript;

/// What earlier attempts at a file changed so that it compiles. The user's files stay untouched.
struct Repairs {
  std::map<std::string, std::string> texts;  ///< The new content, by path.
  /// Device functions whose bodies are not parsed: where each is named, and its name.
  std::set<std::pair<Location, std::string>> skipped_bodies;
  std::set<std::string> own_builtins;  ///< Clang's builtins that the program defines for itself.
  bool folds_math = false;             ///< The texts name functions of `constant_math.inc`.
  std::vector<Omission> omissions;
  std::map<std::string, std::string> missing_headers;  ///< By the text of what each cost.
  std::vector<notes::DeviceError> device_errors;
  unsigned rounds = 0;      ///< In which code was dropped.
  std::string first_error;  ///< With its place. Of the first such round.
  /// Drops the whole function around an error, so that no more errors follow from it there.
  bool drops_bodies = false;
};

/// Replaces the code around each error with a mark, keeping every other line and column.
/// False where no error can be removed.
bool repair(clang::ASTContext& context, const Transcript& transcript, Repairs& repairs);

}  // namespace vramfit
