#pragma once

#include "rules/rule.h"

namespace vramfit {

/// Those of one severity keep their order.
Findings gravest_first(const Findings& findings);

}  // namespace vramfit
