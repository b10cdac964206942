#include "driver/changes/compare/program_pairs.h"

#include <fmt/format.h>

#include "rules/support/fingerprint.h"

namespace vramfit::changes {
namespace {

std::string line_key(const Location& where) { return fmt::format("{}:{}", where.file, where.line); }

/// Requests of another kind of memory are other requests.
std::string name_key(const SiteOutline& site) {
  return key_of(site.space, site.name.empty() ? site.call : site.name);
}

std::vector<std::string> names_of(const ProgramOutline& program) {
  std::vector<std::string> names;
  names.reserve(program.sites.size());
  for (const SiteOutline& site : program.sites) names.push_back(name_key(site));
  std::ranges::sort(names);
  return names;
}

bool is_one_program(const std::vector<ProgramOutline>& programs) {
  return std::ranges::all_of(
      programs, [&](const ProgramOutline& each) { return each.name == programs.front().name; });
}

}  // namespace

Pairing<ProgramOutline> match_programs(const std::vector<ProgramOutline>& base,
                                       const std::vector<ProgramOutline>& head) {
  using Each = const ProgramOutline&;
  Pairing pairing(base, head);
  pairing.by(
      [](Each each) { return key_of(each.name, each.scenario, each.device, each.home.file); });
  pairing.by([](Each each) { return key_of(each.name, each.scenario, each.device); });
  pairing.by([](Each each) { return key_of(each.name, each.scenario); });
  // A program is often named after a file, and so is renamed with it.
  const bool alone = is_one_program(base) && is_one_program(head);
  pairing.by_likeness(
      [&](Each left, Each right) {
        if (left.scenario != right.scenario || left.device != right.device) return 0.0;
        const bool same_home = !left.home.file.empty() && left.home.file == right.home.file;
        return overlap(names_of(left), names_of(right)) + (alone ? 1 : 0) + (same_home ? 0.25 : 0);
      },
      0.6);
  if (base.size() == 1 && head.size() == 1) pairing.by([](Each) { return key_of(""); });
  return pairing;
}

Pairing<SiteOutline> match_sites(const std::vector<SiteOutline>& base,
                                 const std::vector<SiteOutline>& head) {
  using Each = const SiteOutline&;
  const auto bytes = [](Each each) {
    return key_of(each.formula, each.at_peak ? to_string(*each.at_peak) : "");
  };
  Pairing pairing(base, head);
  pairing.by([&](Each each) {
    return key_of(name_key(each), each.function, each.size, each.where.file, bytes(each));
  });
  pairing.by(
      [](Each each) { return key_of(name_key(each), each.function, each.size, each.where.file); });
  pairing.by([](Each each) { return key_of(name_key(each), each.function, each.size); });
  pairing.by([](Each each) { return key_of(name_key(each), each.function); });
  pairing.by([&](Each each) { return key_of(name_key(each), each.size, bytes(each)); });
  pairing.by([](Each each) { return key_of(name_key(each), each.size); });
  pairing.by(name_key);
  // Its variable was renamed.
  pairing.by([&](Each each) { return key_of(each.space, each.call, each.size, bytes(each)); });
  pairing.by([](Each each) { return key_of(each.space, each.call, each.size, each.function); });
  pairing.by([](Each each) { return key_of(each.space, each.call, line_key(each.where)); });
  return pairing;
}

Pairing<Finding> match_findings(const Findings& base, const Findings& head) {
  using Each = const Finding&;
  const auto identity = [](Each each, const std::string& more) {
    return each.fingerprint.empty() ? "" : key_of(identity_of(each.fingerprint), more);
  };
  Pairing pairing(base, head);
  pairing.by([&](Each each) { return identity(each, key_of(line_key(each.where), each.message)); });
  pairing.by([&](Each each) { return identity(each, line_key(each.where)); });
  pairing.by([&](Each each) { return identity(each, key_of(each.where.file, each.message)); });
  pairing.by([&](Each each) { return identity(each, each.where.file); });
  pairing.by([&](Each each) { return identity(each, ""); });
  // These serve where a function was renamed, and for results that have no fingerprints.
  pairing.by([](Each each) { return key_of(each.rule, line_key(each.where), each.message); });
  pairing.by([](Each each) { return key_of(each.rule, each.message); });
  pairing.by([](Each each) {
    if (rule_named(each.rule).scope == Rule::Scope::Program) return key_of(each.rule);
    return key_of(each.rule, fmt::format("{}", fmt::join(each.names, "`")));
  });
  return pairing;
}

}  // namespace vramfit::changes
