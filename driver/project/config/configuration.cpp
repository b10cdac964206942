#include "driver/project/config/configuration.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "analyzer/support/input_error.h"
#include "analyzer/support/paths.h"

namespace vramfit::project {
namespace {

bool matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

/// As in `.gitignore`, a pattern without a slash matches at any depth, and one that matches a
/// folder matches all that is in it.
bool matches_path(std::string pattern, const FilePath& relative) {
  while (pattern.ends_with('/')) pattern.pop_back();
  bool at_any_depth = pattern.find('/') == std::string::npos;
  for (const std::string_view start : {"./", "/", "**/"}) {
    if (!pattern.starts_with(start)) continue;
    pattern.erase(0, start.size());
    at_any_depth = start == "**/";
  }
  for (FilePath part = relative; !part.empty(); part = part.parent_path()) {
    if (matches(pattern, part) || (at_any_depth && matches("*/" + pattern, part))) return true;
  }
  return false;
}

}  // namespace

RunSettings layered(RunSettings upper, const RunSettings& lower) {
  const auto fill = [](auto& value, const auto& fallback) {
    if (!value) value = fallback;
  };
  const auto fill_empty = [](auto& value, const auto& fallback) {
    if (value.empty()) value = fallback;
  };
  fill_empty(upper.machine.devices, lower.machine.devices);
  fill(upper.machine.gpus, lower.machine.gpus);
  fill(upper.machine.ranks, lower.machine.ranks);
  fill(upper.machine.os, lower.machine.os);
  fill(upper.machine.host_memory, lower.machine.host_memory);
  fill(upper.machine.pinned_limit, lower.machine.pinned_limit);
  fill(upper.machine.budget, lower.machine.budget);
  fill(upper.arguments, lower.arguments);
  fill(upper.read_inputs, lower.read_inputs);
  fill(upper.effort, lower.effort);
  fill(upper.stats, lower.stats);
  fill_empty(upper.entry, lower.entry);
  fill_empty(upper.cpu_entry, lower.cpu_entry);
  fill_empty(upper.gpu_entry, lower.gpu_entry);
  upper.environment.insert(lower.environment.begin(), lower.environment.end());
  upper.inputs.insert(lower.inputs.begin(), lower.inputs.end());
  upper.tensors.insert(lower.tensors.begin(), lower.tensors.end());
  return upper;
}

std::vector<Target> targets_of(const MachineSettings& machine) {
  std::vector<Target> targets;
  for (const DeviceProfile& device :
       machine.devices.empty() ? std::vector{load_device("h100")} : machine.devices) {
    Target& target = targets.emplace_back(Target{.device = device,
                                                 .gpus = std::max(machine.gpus, 1U),
                                                 .os = machine.os.value_or(Os::Linux),
                                                 .host_memory = machine.host_memory,
                                                 .pinned_limit = machine.pinned_limit,
                                                 .budget = machine.budget});
    if (machine.ranks > 0) target.ranks = machine.ranks;
    if (target.os != Os::Linux) target.device.properties["concurrentManagedAccess"] = 0;
  }
  return targets;
}

std::optional<FilePath> find_configuration(const FilePath& start) {
  for (const FilePath& folder : folders_upwards(start)) {
    if (is_file(folder / configuration_name)) return folder / configuration_name;
  }
  return std::nullopt;
}

const NamedScenario& scenario_named(const Configuration& configuration, std::string_view name) {
  std::vector<std::string_view> names;
  for (const NamedScenario& scenario : configuration.scenarios) {
    if (scenario.name == name) return scenario;
    names.push_back(scenario.name);
  }
  if (configuration.file.empty()) {
    throw InputError(
        fmt::format("no scenario is named '{}': there is no {}", name, configuration_name));
  }
  throw InputError(fmt::format("no scenario is named '{}'; {} has {}", name,
                               shown(configuration.file),
                               names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
}

bool excludes_path(const Configuration& configuration, const FilePath& path) {
  if (configuration.excluded_paths.empty() || path.empty()) return false;
  const FilePath relative = real_path(path).lexically_relative(configuration.folder);
  return std::ranges::any_of(configuration.excluded_paths, [&](const std::string& pattern) {
    return matches_path(pattern, relative);
  });
}

bool excludes_program(const Configuration& configuration, const std::string& name) {
  return std::ranges::any_of(configuration.excluded_programs,
                             [&](const std::string& pattern) { return matches(pattern, name); });
}

void apply_rule_settings(const Configuration& configuration, Findings& findings) {
  const auto& severities = configuration.severities;
  std::erase_if(findings, [&](const Finding& finding) {
    const auto setting = severities.find(finding.rule);
    if (setting != severities.end() && !setting->second) return true;
    const bool explains_verdict = finding.about_peak || finding.rule == incomplete_analysis.name;
    return !explains_verdict && excludes_path(configuration, finding.where.file);
  });
  for (Finding& finding : findings) {
    const auto setting = severities.find(finding.rule);
    if (setting != severities.end()) finding.severity = *setting->second;
  }
  sort_by_severity(findings);
}

}  // namespace vramfit::project
