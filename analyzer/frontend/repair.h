#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analyzer/frontend/program.h"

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
  std::vector<Omission> omissions;
};

/// Replaces the code around each error with a mark, keeping every other line and column.
/// False where no error can be removed.
bool repair(clang::ASTContext& context, const Transcript& transcript, Repairs& repairs);

}  // namespace vramfit
