#pragma once

#include <span>
#include <string>
#include <string_view>

namespace vramfit::project {

/// The one of `names` that takes the fewest edits to reach from `word`. There must be one.
std::string nearest_name(std::string_view word, std::span<const std::string> names);

}  // namespace vramfit::project
