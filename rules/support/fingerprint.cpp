#include "rules/support/fingerprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace vramfit {
namespace {

constexpr std::array whole_program_rules{
    "address-space-limit", "cpu-bloat",       "device-overcommit", "managed-oversubscription",
    "over-budget",         "peak-regression", "pinned-overcommit"};
constexpr std::array other_limit_rules{"allocation-too-large", "heap-exhaustion",
                                       "heap-limit-clamped", "local-memory-reservation",
                                       "shared-memory-limit"};

std::map<Location, std::string_view> functions_of(const Footprint& footprint) {
  std::map<Location, std::string_view> functions;
  for (const Site& site : footprint.sites) {
    for (const Frame& frame : site.path) functions.emplace(frame.where, frame.function);
  }
  return functions;
}

}  // namespace

std::string stable_hash(std::string_view text) {
  // FNV-1a.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

bool is_about_whole_program(std::string_view rule) {
  return std::ranges::count(whole_program_rules, rule) != 0;
}

std::string names_in(std::string_view message) {
  std::string names;
  bool inside = false;
  for (const char letter : message) {
    if (letter == '`') inside = !inside;
    if (inside) names += letter;
  }
  return names;
}

void add_fingerprints(const Footprint& footprint, const Target& target, Findings& findings) {
  std::map<Location, std::string_view> functions = functions_of(footprint);
  std::multimap<Location, Finding*> from_the_top;
  for (Finding& finding : findings) from_the_top.emplace(finding.where, &finding);
  std::map<std::pair<std::string, std::string>, unsigned> seen;
  for (const auto& [where, finding] : from_the_top) {
    const bool whole = is_about_whole_program(finding->rule);
    std::string text = finding->rule;
    if (whole || std::ranges::count(other_limit_rules, finding->rule) != 0)
      text += '\n' + target.device.name;
    if (!whole) text += fmt::format("\n{}\n{}", functions[where], names_in(finding->message));
    const std::string identity = stable_hash(text);
    finding->fingerprint =
        fmt::format("{}:{}", identity, ++seen[{identity, whole ? "" : where.file}]);
  }
}

std::string_view identity_of(std::string_view fingerprint) {
  return fingerprint.substr(0, fingerprint.find(':'));
}

}  // namespace vramfit
