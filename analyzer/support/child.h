#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

// analyzer/support is the plumbing that every folder may use. It knows nothing of GPUs or of LLVM:
// sizes (bytes.h), errors for the user (input_error.h), paths and kinds of file (paths.h), JSON
// files, assertions, and the child processes of this header.
//
// `capture` is for a tool that answers and ends. `in_child` and `run_program` are for work on a
// GPU, which may hang or crash: they set a time limit, and the child's end releases all that it
// held.
//
//   const Captured answer = capture({{"git", "hash-object", "--stdin"}}, text);
//   if (!answer.ending.succeeded()) throw InputError("git " + to_string(answer.ending));
namespace vramfit {

struct Ending {
  int status = 0;
  int signal = 0;
  bool timed_out = false;

  [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0 && !timed_out; }
};

/// Completes "the program ...".
std::string to_string(const Ending& ending);

/// Waits for one child of this process. Its status is -1 where that fails.
Ending wait_for(pid_t child);

/// Text that can pass between processes as plain bytes. What does not fit is cut.
template <std::size_t size>
class ShortText {
 public:
  ShortText() = default;
  ShortText(std::string_view text) { text.copy(bytes_.data(), size - 1); }
  [[nodiscard]] std::string str() const { return bytes_.data(); }

 private:
  std::array<char, size> bytes_{};
};

Ending run_in_child(std::span<std::byte> state, std::chrono::seconds limit,
                    const std::function<void(void*)>& work);

/// `state` gets what `work` wrote, also where it was stopped. An exception in the child is thrown
/// here as an `InputError`.
template <class State>
Ending in_child(State& state, std::chrono::seconds limit,
                const std::type_identity_t<std::function<void(State&)>>& work) {
  static_assert(std::is_trivially_copyable_v<State>);
  return run_in_child(std::as_writable_bytes(std::span(&state, 1)), limit,
                      [&](void* shared) { work(*static_cast<State*>(shared)); });
}

struct Invocation {
  std::vector<std::string> words;
  /// Set on top of the caller's variables.
  std::vector<std::pair<std::string, std::string>> environment{};
  /// Files for `run_program`. Empty leaves the stream the caller's.
  std::filesystem::path input{};
  std::filesystem::path output{};
  bool output_to_errors = false;
};

/// Waits for the program and all that it started. Throws `InputError` where it cannot be started.
Ending run_program(const Invocation& invocation, std::chrono::seconds limit);

struct Captured {
  Ending ending;
  std::string output;
  std::string errors;
};

/// Feeds the program `input` and collects what it writes. It leaves this process's signals and
/// other children alone, and has no time limit. Throws `InputError` where the program cannot be
/// started.
Captured capture(const Invocation& invocation, std::string_view input = {});

/// A folder of one's own, removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Throws `InputError`.
  [[nodiscard]] std::filesystem::path write(const std::string& name,
                                            std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace vramfit
