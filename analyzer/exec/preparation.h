#pragma once

#include <string_view>

namespace vramfit {

/// Before a function's symbol, asks a `ModelLookup` for its *preparation*: a model that runs ahead
/// of the function's own body, and may only change how memory represents what it holds.
inline constexpr std::string_view preparation_prefix = "before ";

}  // namespace vramfit
