#pragma once

#include "analyzer/models/support.h"

namespace vramfit::models {

/// Room for any number of elements.
inline constexpr Integer endless_bytes = Integer{1} << 58;

/// Whether the result or the program's own `operator new` sees what a container asks for.
bool are_requests_seen(Call& call);

}  // namespace vramfit::models
