#include "driver/changes/git/git.h"

#include <sstream>
#include <system_error>

#include "analyzer/support/input_error.h"
#include "analyzer/support/paths.h"

namespace vramfit::changes {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> nearest_repository(const fs::path& start) {
  const fs::path top = folders_upwards(start).back();
  std::error_code ignored;
  return fs::exists(top / ".git", ignored) ? std::optional(top) : std::nullopt;
}

}  // namespace

std::optional<fs::path> repository_of(const fs::path& path) {
  const fs::path real = real_path(path);
  auto own = nearest_repository(".");
  if (own && lies_in(real, *own)) return own;
  return nearest_repository(real);
}

Captured ask_git(const fs::path& top, const std::vector<std::string>& arguments,
                 std::string_view input) {
  std::vector<std::string> words{
      "git", "-C", top.string(), "--no-pager", "--no-optional-locks", "-c", "core.fsmonitor="};
  words.insert(words.end(), arguments.begin(), arguments.end());
  // A hook's environment names the outer repository and its index.
  if (nearest_repository(".") != top)
    words.insert(words.begin(),
                 {"env", "-u", "GIT_DIR", "-u", "GIT_INDEX_FILE", "-u", "GIT_WORK_TREE"});
  // A partial clone would fetch what it lacks, through whatever its configuration names.
  Captured answer =
      capture({words, {{"GIT_NO_LAZY_FETCH", "1"}, {"GIT_ALLOW_PROTOCOL", "none"}}}, input);
  answer.errors = answer.errors.substr(0, answer.errors.find('\n'));
  return answer;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(std::move(part));
  return parts;
}

std::vector<fs::path> files_of(const fs::path& top) {
  const Captured answer = ask_git(
      top, {"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"});
  if (!answer.ending.succeeded()) throw InputError("git ls-files says: " + answer.errors);
  std::vector<fs::path> files;
  const bool has_submodules = is_file(top / ".gitmodules");
  for (const std::string& path : split(answer.output, '\0')) {
    files.push_back(top / path);
    if (has_submodules && is_submodule(files.back()))
      std::ranges::move(files_of(top / path), std::back_inserter(files));
  }
  return files;
}

bool is_submodule(const fs::path& folder) {
  std::error_code ignored;
  return !fs::is_symlink(folder, ignored) && fs::exists(folder / ".git", ignored);
}

}  // namespace vramfit::changes
