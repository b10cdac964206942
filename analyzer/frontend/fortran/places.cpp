#include "analyzer/frontend/fortran/places.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace vramfit::fortran {
namespace {

/// The first `"path":line:column`. No other string is followed by a colon and a digit.
StringRef find_location(StringRef text) {
  for (size_t at = 0; (at = text.find("\":", at)) != StringRef::npos; ++at) {
    const size_t numbers =
        text.substr(at + 1)
            .take_while([](char letter) { return letter == ':' || llvm::isDigit(letter); })
            .size();
    if (numbers >= 4) return text.slice(text.rfind('"', at), at + 1 + numbers);
  }
  return {};
}

/// MLIR writes a backslash twice, and any other odd byte as a backslash and two digits.
std::string unescaped(StringRef text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text[at] == '\\';
    if (is_escape) ++at;
    if (!is_escape || text[at] == '\\') {
      plain += text[at];
    } else {
      plain += llvm::fromHex(text.substr(at++, 2));
    }
  }
  return plain;
}

std::string numbered(size_t number) { return fmt::format("\"place\":{}:1", number); }

}  // namespace

Location Places::read(StringRef text) {
  const StringRef found = find_location(text);
  if (found.empty()) return {};
  const auto [path, numbers] = found.drop_front().split("\":");
  const auto [known, is_new] = paths_.try_emplace(path);
  if (is_new) known->second = user_path_(unescaped(path));
  Location where{known->second};
  numbers.split(':').first.getAsInteger(10, where.line);
  numbers.split(':').second.getAsInteger(10, where.column);
  return where;
}

std::string Places::renumber(StringRef line) {
  // Included code has the place of each `include` after its own, and LLVM would keep none of them.
  if (const auto [before, fused] = line.split("loc(fused"); !fused.empty()) {
    const StringRef after = fused.substr(find_outside(fused, ")"));
    return renumber((before + "loc(" + find_location(fused) + after).str());
  }
  std::string text;
  for (StringRef found; !(found = find_location(line)).empty();) {
    const auto [known, is_new] = numbers_.try_emplace(found, places_.size() + 1);
    if (is_new) places_.push_back({read(found)});
    text.append(line.begin(), found.begin());
    text += numbered(known->second);
    line = line.substr(found.end() - line.begin());
  }
  return text += line;
}

std::string Places::add(Place place) {
  places_.push_back(std::move(place));
  return "loc(" + numbered(places_.size()) + ")";
}

}  // namespace vramfit::fortran
