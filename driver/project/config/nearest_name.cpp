#include "driver/project/config/nearest_name.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace vramfit::project {

std::string nearest_name(std::string_view word, std::span<const std::string> names) {
  // Without replacements, letters in common count for more than a similar length.
  return *std::ranges::min_element(names, {}, [&](const std::string& name) {
    return llvm::StringRef(name).edit_distance_insensitive(word, false);
  });
}

}  // namespace vramfit::project
