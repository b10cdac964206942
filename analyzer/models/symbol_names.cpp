#include "analyzer/models/symbol_names.h"

#include <algorithm>

namespace vramfit::models {
namespace {

std::string_view without_affixes(std::string_view name) {
  for (const std::string_view prefix : {"__isoc99_", "__isoc23_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  if (!name.starts_with("cu") && !name.starts_with("__cuda")) return name;
  for (const std::string_view suffix : {"_ptsz", "_ptds", "_64", "_v2", "_v3", "_v4"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return name;
}

bool is_in_std(std::string_view symbol) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"_ZS", "_ZNS", "_ZNKS", "_ZNKRS", "_ZNOS"},
      [&](std::string_view start) { return symbol.starts_with(start); });
}

std::string without_template_arguments(std::string_view signature) {
  std::string result;
  unsigned depth = 0;
  for (std::size_t at = 0; at < signature.size(); ++at) {
    const std::string_view rest = signature.substr(at);
    if (depth == 0 && (rest.starts_with("operator<<") || rest.starts_with("operator>>"))) {
      result += rest.substr(0, 10);
      at += 9;
    } else if (rest.starts_with("__cxx11::")) {
      at += 8;
    } else if (rest[0] == '<' || rest.starts_with("[abi:")) {
      ++depth;
    } else if (depth > 0) {
      if (rest[0] == '>' || rest.starts_with("](") || rest.starts_with("]<")) --depth;
    } else {
      result += rest[0] == '*' ? " ptr" : rest.substr(0, 1);
    }
  }
  return result;
}

std::string without_result(std::string name) {
  const std::size_t start = without_parameters(name).rfind(" std::");
  if (start != std::string::npos) name.erase(0, start + 1);
  return name;
}

}  // namespace

std::string without_parameters(std::string_view name) {
  return std::string(name.substr(0, name.find('(')));
}

std::string lookup_name(std::string_view symbol, std::string_view signature) {
  if (!symbol.starts_with("_Z")) return std::string(without_affixes(symbol));
  // NVTX is a header of static C functions, whose names C++ mangles.
  if (symbol.starts_with("_ZL") && signature.starts_with("nvtx"))
    return without_parameters(signature);
  if (!is_in_std(symbol) || signature.find("char_traits<wchar_t>") != std::string_view::npos) {
    return std::string(symbol);
  }
  return without_result(without_template_arguments(signature));
}

}  // namespace vramfit::models
