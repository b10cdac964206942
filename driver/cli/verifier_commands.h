#pragma once

#include "driver/cli/option_set.h"

namespace vramfit::verifier {

Action declare_replay(OptionSet& options);
Action declare_trace(OptionSet& options);
Action declare_compare(OptionSet& options);
Action declare_probe(OptionSet& options);

}  // namespace vramfit::verifier
