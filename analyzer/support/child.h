#pragma once

#include <array>
#include <chrono>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

// Work on a GPU runs in a child process: its end releases everything, and it can be stopped.
namespace vramfit::verifier {

struct Ending {
  int status = 0;
  int signal = 0;
  bool timed_out = false;

  [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0 && !timed_out; }
};

/// Completes "the program ...".
std::string to_string(const Ending& ending);

/// Text that can pass between processes as plain bytes. What does not fit is cut.
template <std::size_t size>
class ShortText {
 public:
  ShortText() = default;
  ShortText(std::string_view text) {
    text.copy(bytes_.data(), size - 1);
  }  // NOLINT(google-explicit-constructor)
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
  std::vector<std::pair<std::string, std::string>> environment{};
  /// Empty leaves it the caller's.
  std::filesystem::path input{};
  std::filesystem::path output{};
  bool output_to_errors = false;
};

/// Waits for the program and all that it started. Throws `InputError` where it cannot be started.
Ending run_program(const Invocation& invocation, std::chrono::seconds limit);

/// A folder of one's own, removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  /// Throws `InputError`.
  [[nodiscard]] std::filesystem::path write(const std::string& name,
                                            std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace vramfit::verifier
