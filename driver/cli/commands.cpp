#include "driver/cli/commands.h"

#include "driver/cli/verify.h"

namespace vramfit {

std::vector<Command> all_commands() {
  return {
      {"check", "Size a program, and say whether it fits", declare_check},
      {"report", "Explain where the memory goes, and what to change", declare_report},
      {"diff", "Say what changed between two results", declare_diff},
      {"verify", "Check a result on a real GPU: replay, trace, compare, probe", nullptr, hand_over},
      {"init", "Write a vramfit.toml for this project", declare_init},
      {"devices", "List the built-in devices", declare_devices},
      {"explain", "Say what a rule finds, and how to fix it", declare_explain},
  };
}

}  // namespace vramfit
