#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/device/target.h"
#include "analyzer/exec/entry/input_book.h"
#include "analyzer/program/declared_functions.h"
#include "rules/rule.h"

// The settings of a run. They come from three sources, and the first that gives a value wins: the
// command line, the scenario, and the top of `vramfit.toml`. Each fills in a `RunSettings`, and
// `layered` merges two of them. With
//
//   devices = ["t4"]
//   [scenarios.large]
//   program = "heat"
//   args = "4096 10"
//
// `vramfit check --device h100` analyses `heat 4096 10` on an H100.
namespace vramfit::project {

inline constexpr std::string_view configuration_name = "vramfit.toml";
inline constexpr int configuration_version = 1;
inline constexpr unsigned most_gpus = 64;
inline constexpr unsigned most_ranks = 512;
inline constexpr unsigned most_effort = 100;

/// What one source of settings says about the target. What it leaves open is empty or zero.
struct MachineSettings {
  std::vector<DeviceProfile> devices;
  std::vector<std::string> device_names;  ///< As a configuration gives them: some are files.
  unsigned gpus = 0;
  unsigned ranks = 0;
  std::optional<Os> os;
  std::optional<Bytes> host_memory;
  std::optional<Bytes> pinned_limit;
  std::optional<Bytes> budget;
};

/// What one source of settings says about a run. What it leaves open is empty.
struct RunSettings {
  MachineSettings machine;
  std::optional<std::vector<std::string>> arguments;
  InputValues inputs;
  TensorSpecs tensors;
  std::string entry;
  std::optional<std::filesystem::path> read_inputs;
  std::string cpu_entry;
  std::string gpu_entry;
  unsigned effort = 0;  ///< Multiplies the budgets of the analysis.
  bool stats = false;   ///< Says where the time and the steps went.
};

/// A `[scenarios.NAME]` table. It has either `program` or `files`.
struct NamedScenario {
  std::string name;
  std::string origin;  ///< `FILE:LINE`, for messages.
  std::string program;
  std::vector<std::filesystem::path> files;
  /// For the compiler, after those of the database. Paths start at `Configuration::folder`.
  std::vector<std::string> flags;
  RunSettings run;
  std::string cpu_scenario;  ///< Names the scenario that is this one's CPU path.
};

/// How much a peak may grow. At most one is set.
struct GrowthThreshold {
  std::optional<double> percent;
  std::optional<Bytes> size;
};

/// Reads "5%", "512 MiB" or "0". Any other bare number could mean either, and is refused.
std::optional<GrowthThreshold> parse_threshold(std::string text);

/// The content of a `vramfit.toml`. Its paths are absolute.
struct Configuration {
  std::filesystem::path file;  ///< Empty where there is none.
  std::filesystem::path folder;
  std::optional<std::filesystem::path> database;
  MachineSettings machine;
  /// The outer one is empty where the file does not say, the inner one for `never`.
  std::optional<std::optional<Severity>> fail_on;
  bool strict = false;
  std::optional<std::filesystem::path> baseline;
  GrowthThreshold regression_threshold;
  /// By rule. Empty turns the rule off.
  std::map<std::string, std::optional<Severity>, std::less<>> severities;
  std::vector<std::string> excluded_paths;     ///< Patterns, from `folder`.
  std::vector<std::string> excluded_programs;  ///< Patterns.
  std::vector<DeclaredFunction> functions;
  std::vector<NamedScenario> scenarios;  ///< In the order of the file.
};

/// `upper`, with what it leaves open taken from `lower`.
RunSettings layered(RunSettings upper, const RunSettings& lower);
/// One for each device.
std::vector<Target> targets_of(const MachineSettings& machine);

/// The nearest `vramfit.toml` in `start` or above it, up to the top of its repository.
std::optional<std::filesystem::path> find_configuration(const std::filesystem::path& start);
/// Throws `InputError`, which names the line.
Configuration read_configuration(const std::filesystem::path& file);

/// Throws `InputError` where there is none of that name.
const NamedScenario& scenario_named(const Configuration& configuration, std::string_view name);
[[nodiscard]] bool excludes_path(const Configuration& configuration,
                                 const std::filesystem::path& path);
[[nodiscard]] bool excludes_program(const Configuration& configuration, const std::string& name);
/// Gives the findings their configured severities, and removes those of rules that are off and
/// those in excluded files, unless they explain the verdict. The most severe stay first.
void apply_rule_settings(const Configuration& configuration, Findings& findings);

}  // namespace vramfit::project
