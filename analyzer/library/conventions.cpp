#include "analyzer/library/conventions.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <vector>

namespace vramfit {
namespace {

// Each stands for the words that start with it.
constexpr std::array setup_stems{"init",   "alloc",      "malloc",   "creat", "setup", "construct",
                                 "build",  "make",       "new",      "open",  "start", "begin",
                                 "prepar", "preprocess", "configur", "load"};
constexpr std::array cleanup_stems{"destroy", "destruct", "free",     "clean",    "release",
                                   "deinit",  "uninit",   "delete",   "finali",   "dispose",
                                   "dealloc", "close",    "shutdown", "teardown", "terminate"};

/// In lower case, from `snake_case` or `camelCase`.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words{""};
  const auto is_upper = [&](std::size_t at) {
    return std::isupper(static_cast<unsigned char>(name[at])) != 0;
  };
  const auto is_lower = [&](std::size_t at) {
    return at < name.size() && std::islower(static_cast<unsigned char>(name[at])) != 0;
  };
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_letter = is_upper(at) || is_lower(at);
    if (!words.back().empty() &&
        (!is_letter || (is_upper(at) && (is_lower(at - 1) || is_lower(at + 1)))))
      words.emplace_back();
    if (is_letter)
      words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(name[at])));
  }
  std::erase(words, "");
  return words;
}

bool has_stem(const std::string& word, const auto& stems) {
  return std::ranges::any_of(stems, [&](const char* stem) { return word.starts_with(stem); });
}

bool has_word_from(std::string_view name, const auto& stems) {
  return std::ranges::any_of(words_of(name),
                             [&](const std::string& word) { return has_stem(word, stems); });
}

}  // namespace

bool is_named_as_setup(std::string_view name) { return has_word_from(name, setup_stems); }

bool is_named_as_cleanup(std::string_view name) { return has_word_from(name, cleanup_stems); }

bool are_named_alike(std::string_view setup, std::string_view cleanup) {
  std::vector<std::string> first = words_of(setup);
  std::vector<std::string> second = words_of(cleanup);
  const bool share_prefix = !first.empty() && !second.empty() && first.front() == second.front();
  std::erase_if(first, [](const std::string& word) { return has_stem(word, setup_stems); });
  std::erase_if(second, [](const std::string& word) { return has_stem(word, cleanup_stems); });
  // `lib_cleanup` ends all that `lib_init_tables` began, but `lib_free_cache` does not.
  return first == second || (share_prefix && second.size() == 1);
}

}  // namespace vramfit
