#include "driver/changes/git/git.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <sstream>
#include <system_error>

#include "analyzer/support/input_error.h"
#include "analyzer/support/paths.h"

namespace vramfit::changes {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_run(int error) {
  throw InputError("cannot run git: " + std::generic_category().message(error));
}

/// Unlike a pipe, it never blocks the process that writes to it.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = {})
      : descriptor_(memfd_create("git", MFD_CLOEXEC)) {
    if (pwrite(descriptor_, content.data(), content.size(), 0) != std::ssize(content))
      cannot_run(errno);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string content() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    if (pread(descriptor_, text.data(), text.size(), 0) != std::ssize(text)) cannot_run(errno);
    return text;
  }

 private:
  int descriptor_;
};

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// A partial clone would fetch what it lacks, through whatever its configuration names.
std::vector<std::string> git_environment() {
  std::vector<std::string> variables{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (!variable.starts_with("GIT_NO_LAZY_FETCH=") && !variable.starts_with("GIT_ALLOW_PROTOCOL="))
      variables.emplace_back(variable);
  }
  return variables;
}

std::optional<fs::path> nearest_repository(const fs::path& start) {
  std::error_code ignored;
  for (fs::path folder = start;; folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return folder;
    if (!folder.has_relative_path()) return std::nullopt;
  }
}

}  // namespace

std::optional<fs::path> repository_of(const fs::path& path) {
  const fs::path real = real_path(path);
  auto own = nearest_repository(real_path("."));
  if (own && *real.lexically_relative(*own).begin() != "..") return own;
  return nearest_repository(real);
}

GitAnswer ask_git(const fs::path& top, const std::vector<std::string>& arguments,
                  std::string_view input) {
  std::vector<std::string> words{
      "git", "-C", top.string(), "--no-pager", "--no-optional-locks", "-c", "core.fsmonitor="};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> variables = git_environment();
  const std::array streams{MemoryFile(input), MemoryFile(), MemoryFile()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < std::ssize(streams); ++i)
    posix_spawn_file_actions_adddup2(&actions, streams.at(i).descriptor(), i);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "git", &actions, nullptr, pointers_to(words).data(),
                                 pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_run(error);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) cannot_run(errno);
  }
  const std::string complaint = streams[STDERR_FILENO].content();
  return {status == 0, streams[STDOUT_FILENO].content(), complaint.substr(0, complaint.find('\n'))};
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(std::move(part));
  return parts;
}

std::vector<fs::path> tracked_files() {
  const std::optional<fs::path> top = repository_of(".");
  if (!top) throw InputError("--changed needs a git repository, and this folder lies in none");
  const GitAnswer answer = ask_git(*top, {"ls-files", "-z", "--cached", "--deduplicate"});
  if (!answer.succeeded) throw InputError("git ls-files says: " + answer.error);
  std::vector<fs::path> files;
  for (const std::string& path : split(answer.output, '\0')) files.push_back(*top / path);
  return files;
}

}  // namespace vramfit::changes
