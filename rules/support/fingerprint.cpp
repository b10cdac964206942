#include "rules/support/fingerprint.h"

#include <fmt/format.h>

#include <map>

namespace vramfit {

void note_functions(const Footprint& footprint, Findings& findings) {
  if (findings.empty()) return;
  std::map<Location, std::string_view> functions;
  for (const Site& site : footprint.sites) {
    for (const Frame& frame : site.path) functions.emplace(frame.where, frame.function);
  }
  for (Finding& finding : findings) {
    if (finding.function.empty()) finding.function = functions[finding.where];
  }
}

std::string stable_hash(std::string_view text) {
  // FNV-1a.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::vector<std::string> quoted_names(std::string_view text) {
  std::vector<std::string> names;
  bool inside = false;
  for (const char letter : text) {
    if (letter == '`') {
      inside = !inside;
      if (inside) names.emplace_back();
    } else if (inside) {
      names.back() += letter;
    }
  }
  return names;
}

void add_fingerprints(const Footprint& footprint, const Target& target, Findings& findings) {
  note_functions(footprint, findings);
  std::multimap<Location, Finding*> from_the_top;
  for (Finding& finding : findings) from_the_top.emplace(finding.where, &finding);
  std::map<std::pair<std::string, std::string>, unsigned> seen;
  for (const auto& [where, finding] : from_the_top) {
    const Rule& rule = rule_named(finding->rule);
    const bool whole = rule.scope == Rule::Scope::Program;
    std::string text = finding->rule;
    if (rule.scope != Rule::Scope::Code) text += '\n' + target.device.name;
    if (!whole) {
      text += fmt::format("\n{}\n", finding->function);
      for (const std::string& name : finding->names) text += '`' + name;
    }
    const std::string identity = stable_hash(text);
    finding->fingerprint =
        fmt::format("{}:{}", identity, ++seen[{identity, whole ? "" : where.file}]);
  }
}

std::string_view identity_of(std::string_view fingerprint) {
  return fingerprint.substr(0, fingerprint.find(':'));
}

}  // namespace vramfit
