#include "analyzer/models/symbol_names.h"

#include <algorithm>

#include "analyzer/support/signatures.h"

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

/// `*` is a wildcard in a table of models.
std::string as_in_tables(std::string name) {
  for (const auto& [from, to] : {std::pair{"__cxx11::", ""}, std::pair{"*", " ptr"}}) {
    for (std::size_t at = 0; (at = name.find(from, at)) != std::string::npos;)
      name.replace(at, std::string_view(from).size(), to);
  }
  return name;
}

std::string without_result(std::string name) {
  const std::size_t start = without_parameters(name).rfind(" std::");
  if (start != std::string::npos) name.erase(0, start + 1);
  return name;
}

}  // namespace

std::string lookup_name(std::string_view symbol, std::string_view signature) {
  if (!symbol.starts_with("_Z")) return std::string(without_affixes(symbol));
  // NVTX is a header of static C functions, whose names C++ mangles.
  if (symbol.starts_with("_ZL") && signature.starts_with("nvtx"))
    return std::string(without_parameters(signature));
  if (!is_in_std(symbol) || signature.find("char_traits<wchar_t>") != std::string_view::npos) {
    return std::string(symbol);
  }
  return without_result(as_in_tables(without_template_arguments(signature)));
}

}  // namespace vramfit::models
