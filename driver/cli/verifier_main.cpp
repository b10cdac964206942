#include "driver/cli/verifier_commands.h"

int main(int argc, char** argv) {
  using namespace vramfit::verifier;
  const vramfit::Tool tool{
      .name = "vramfit-verify",
      .summary = "Checks a result of vramfit on a real GPU.",
      .first_try = "replay RESULT.json",
      .commands = {
          {"replay", "Make the predicted requests on this GPU", declare_replay},
          {"trace", "Run the real program, and compare it with the result", declare_trace},
          {"compare", "Compare a saved trace with a result; needs no GPU", declare_compare},
          {"probe", "Measure this GPU, and print a device profile", declare_probe}}};
  return vramfit::run_tool(tool, {argv + 1, argv + argc});
}
