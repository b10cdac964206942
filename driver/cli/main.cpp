#include "driver/cli/commands.h"

int main(int argc, char** argv) {
  const vramfit::Tool tool{
      .name = "vramfit",
      .summary = "Finds how much GPU memory a CUDA program needs, from its source.",
      .first_try = "check FILE...",
      .commands = vramfit::all_commands()};
  return vramfit::run_tool(tool, {argv + 1, argv + argc});
}
