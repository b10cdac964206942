#include "driver/analysis_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "analyzer/footprint/input_error.h"
#include "driver/shell_words.h"

namespace vramfit {
namespace {

constexpr unsigned most_gpus = 64;
constexpr unsigned most_jobs = 1024;

void add_setting(const std::string& setting, InputValues& settings) {
  const std::size_t sign = setting.rfind('=');
  if (sign == std::string::npos || sign == 0)
    throw InputError(fmt::format("--set takes NAME=VALUE, not '{}'", setting));
  Integer value = 0;
  const char* end = setting.data() + setting.size();
  const auto [stop, error] = std::from_chars(setting.data() + sign + 1, end, value);
  if (error != std::errc() || stop != end)
    throw InputError(fmt::format("--set takes a whole number after the `=`, not '{}'", setting));
  settings[setting.substr(0, sign)] = value;
}

void add_input_options(OptionSet& options, Scenario& scenario) {
  options.repeated("--set", "NAME=VALUE",
                   "Fixes an input by the name that the report gives it. May be repeated",
                   [&](const std::string& setting) { add_setting(setting, scenario.settings); });
  options.value("--entry", "FUNCTION", "Start here and not at main, with the parameters as inputs",
                [&](const std::string& name) {
                  if (name.empty()) throw InputError("--entry takes the name of a function");
                  scenario.entry = name;
                });
}

void add_scenario_options(OptionSet& options, Scenario& scenario) {
  Target& target = scenario.target;
  options.value(
      "--args", "STRING",
      "The program's arguments, split as a shell would. --args= means none; left out, they "
      "are unknown",
      [&](const std::string& line) { scenario.arguments = split_shell_words(line); });
  options.value("--read-inputs", "DIR",
                "Where the program's input files are. Their content is still treated as unknown",
                [](const std::string& path) {
                  std::error_code ignored;
                  if (std::filesystem::is_directory(path, ignored)) return;
                  throw InputError(fmt::format("--read-inputs: '{}' is not a folder", path));
                });
  options.value("--device", "NAME|FILE",
                "A name from `vramfit devices`, or a profile (default: h100)",
                [&](const std::string& name) { target.device = load_device(name); });
  options.count("--gpus", "How many such cards the machine has (default: 1)", target.gpus,
                most_gpus);
  options.choice("--os", "The machine's system (default: linux)", target.os,
                 {{"linux", Os::Linux}, {"windows", Os::Windows}, {"wsl", Os::Wsl}});
  options.size("--host-memory", "The machine's RAM, such as 128GiB", target.host_memory);
  options.size("--pinned-limit", "How much memory the machine can page-lock, where you know",
               target.pinned_limit);
  options.size("--budget", "Your own limit on the total of one GPU", target.budget);
}

/// After the first file; a file called `main` says less than its folder does.
std::string program_name(const std::filesystem::path& file) {
  const auto folder = std::filesystem::absolute(file).lexically_normal().parent_path().filename();
  return file.stem() == "main" && !folder.empty() ? folder.string() : file.stem().string();
}

}  // namespace

void declare_analysis(OptionSet& options, AnalysisOptions& analysis) {
  CompileRequest& sources = analysis.sources;
  sources.flags = options.after_dashes().value_or(OptionSet::Words());
  options.operands("FILE", "The source files of one program", analysis.files);
  add_scenario_options(options, analysis.scenario);
  add_input_options(options, analysis.scenario);
  options.value("--cuda-path", "DIR", "The CUDA toolkit whose headers are used",
                [&](const std::string& path) { sources.cuda_path = path; });
  options.value("--cache-dir", "DIR", "Where compiled files are kept",
                [&](const std::string& path) { sources.cache_dir = path; });
  options.flag("--no-cache", "Neither read nor write compiled files", analysis.no_cache);
  options.count("-j", "How many files are compiled at once (default: one a core)", sources.jobs,
                most_jobs);
  options.footer(
      "Flags for the compiler, in nvcc's or Clang's spelling, follow `--`.\n"
      "Exit codes: 0 passed, 1 findings, 2 could not do the job.");
}

void complete(AnalysisOptions& analysis) {
  if (analysis.files.empty()) throw InputError("no source files: try `vramfit check FILE...`");
  if (std::ranges::count(analysis.files, "") > 0) throw InputError("the name of a file is empty");
  analysis.sources.files.assign(analysis.files.begin(), analysis.files.end());
  if (!analysis.sources.cache_dir) analysis.sources.cache_dir = default_cache_dir();
  if (analysis.no_cache) analysis.sources.cache_dir.reset();
  analysis.scenario.name = program_name(analysis.sources.files.front());
  DeviceProfile& device = analysis.scenario.target.device;
  if (device.name.empty() && device.properties.empty()) device = load_device("h100");
  if (analysis.scenario.target.os != Os::Linux) device.properties["concurrentManagedAccess"] = 0;
}

}  // namespace vramfit
