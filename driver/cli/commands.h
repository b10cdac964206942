#pragma once

#include "driver/cli/option_set.h"

namespace vramfit {

Action declare_check(OptionSet& options);
Action declare_report(OptionSet& options);
Action declare_devices(OptionSet& options);
Action declare_diff(OptionSet& options);
Action declare_init(OptionSet& options);
Action declare_explain(OptionSet& options);

std::vector<Command> all_commands();

}  // namespace vramfit
