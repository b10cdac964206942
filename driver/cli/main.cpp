#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "analyzer/exec/executor_thread.h"
#include "analyzer/support/input_error.h"
#include "driver/cli/commands.h"

namespace vramfit {

FilePath verifier_path() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("vramfit-verify");
}

/// Replaces this process with the verifier.
[[noreturn]] static void hand_over(std::span<char* const> words) {
  std::string path = verifier_path();
  std::vector<char*> arguments{path.data()};
  arguments.insert(arguments.end(), words.begin(), words.end());
  arguments.push_back(nullptr);
  execv(path.c_str(), arguments.data());
  throw InputError(fmt::format("cannot run '{}': {}", path, std::strerror(errno)));
}

}  // namespace vramfit

int main(int argc, char** argv) {
  using namespace vramfit;
  refuse_when_out_of_memory();
  const Tool tool{
      .name = "vramfit",
      .summary = "Finds how much GPU memory a CUDA program needs, from its source.",
      .first_try = "check FILE...",
      .commands = {{"check", "Size a program, and say whether it fits", declare_check},
                   {"report", "Explain where the memory goes, and what to change", declare_report},
                   {"diff", "Say what changed between two results", declare_diff},
                   {"verify", "Check a result on a real GPU: replay, trace, compare, probe",
                    nullptr, hand_over},
                   {"init", "Write a vramfit.toml for this project", declare_init},
                   {"devices", "List the built-in devices", declare_devices},
                   {"explain", "Say what a rule finds, and how to fix it", declare_explain}}};
  return run_tool(tool, {argv + 1, argv + argc});
}
