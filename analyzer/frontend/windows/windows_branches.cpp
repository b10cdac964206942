#include "analyzer/frontend/windows/windows_branches.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace vramfit {
namespace {

using Words = std::span<const std::string_view>;

/// Ordered so that `&&` is the least of its operands, and `||` the greatest.
enum class Truth { No, Maybe, Yes };

constexpr unsigned deepest_condition = 64;

Truth opposite(Truth truth) {
  return truth == Truth::Maybe ? truth : (truth == Truth::Yes ? Truth::No : Truth::Yes);
}

/// Whether one of `parts` stands between the underscores or the ends of a word.
bool mentions(Words words, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(words, [&](llvm::StringRef word) {
    const std::string name = "_" + word.upper() + "_";
    // An include guard is named after its file.
    if (name.find("_H_") != std::string::npos || name.find("_HPP_") != std::string::npos ||
        name.find("_CUH_") != std::string::npos) {
      return false;
    }
    return std::ranges::any_of(parts, [&](std::string_view part) {
      return name.find("_" + std::string(part) + "_") != std::string::npos;
    });
  });
}

bool tests_width(Words words) {
  return mentions(words, {"LP64", "WORDSIZE", "SIZEOF_LONG", "SIZEOF_UNSIGNED_LONG"});
}

/// The first `op` outside parentheses, or the end.
std::size_t find_outermost(Words words, std::string_view op) {
  int depth = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    depth += (words[at] == "(" ? 1 : 0) - (words[at] == ")" ? 1 : 0);
    if (depth == 0 && words[at] == op) return at;
  }
  return words.size();
}

Truth on_windows(Words words, unsigned depth = 0) {
  if (words.empty() || depth == deepest_condition) return Truth::Maybe;
  for (const std::string_view op : {"||", "&&"}) {
    const std::size_t at = find_outermost(words, op);
    if (at == words.size()) continue;
    const Truth left = on_windows(words.first(at), depth + 1);
    const Truth right = on_windows(words.subspan(at + 1), depth + 1);
    return op == "||" ? std::max(left, right) : std::min(left, right);
  }
  if (words.front() == "!") return opposite(on_windows(words.subspan(1), depth + 1));
  if (words.front() == "(" && find_outermost(words, ")") == words.size() - 1)
    return on_windows(words.subspan(1, words.size() - 2), depth + 1);
  if (mentions(words, {"WIN32", "WIN64", "OS_WINDOWS", "PLATFORM_WINDOWS", "MSC_VER", "MSVC"}) ||
      llvm::is_contained(words, "WINDOWS") || llvm::is_contained(words, "_WINDOWS")) {
    return Truth::Yes;
  }
  return mentions(words, {"LINUX", "UNIX", "APPLE", "GNUC", "CLANG", "GLIBC", "X86_64", "AARCH64"})
             ? Truth::No
             : Truth::Maybe;
}

}  // namespace

void WindowsBranches::read(Words words) {
  if (words.empty()) return;
  const std::string_view kind = words.front();
  if (kind == "if" || kind == "ifdef" || kind == "ifndef") {
    groups_.emplace_back();
  } else if (groups_.empty()) {
    return;
  } else if (kind == "endif") {
    return groups_.pop_back();
  } else if (kind != "else" && !kind.starts_with("elif")) {
    return;
  }
  const Words condition = words.subspan(1);
  const Truth truth =
      kind.ends_with("ndef") ? opposite(on_windows(condition)) : on_windows(condition);
  Group& group = groups_.back();
  group.is_settled = group.is_settled || tests_width(condition);
  group.is_foreign = group.is_settled || truth == Truth::No;
  group.is_settled = group.is_settled || truth == Truth::Yes;
}

bool WindowsBranches::is_foreign() const {
  return std::ranges::any_of(groups_, &Group::is_foreign);
}

}  // namespace vramfit
