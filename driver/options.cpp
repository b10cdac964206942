#include "driver/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "analyzer/footprint/input_error.h"
#include "analyzer/target/text.h"
#include "driver/shell_words.h"

namespace vramfit {
namespace {

using Setter = std::function<void(const std::string&)>;

constexpr unsigned most_gpus = 64;
constexpr unsigned most_jobs = 1024;

/// As in other tools, an option that is repeated takes its last value.
CLI::Option* add_value(CLI::App& app, const std::string& name, const std::string& type,
                       const std::string& help, const Setter& set) {
  return app.add_option_function<std::string>(name, set, help)->type_name(type)->take_last();
}

template <class T>
void add_choice(CLI::App& app, const std::string& name, const std::string& help, T& target,
                const std::vector<std::pair<std::string, T>>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  add_value(app, name, fmt::format("{}", fmt::join(names, "|")), help,
            [=, &target](const std::string& value) {
              const auto found = std::ranges::find(names, lower_case(value));
              if (found == names.end()) {
                throw InputError(fmt::format("{} takes one of {}, not '{}'", name,
                                             fmt::join(names, ", "), value));
              }
              target = choices[found - names.begin()].second;
            });
}

void add_count(CLI::App& app, const std::string& name, const std::string& help, unsigned& target,
               unsigned most) {
  add_value(app, name, "N", help, [=, &target](const std::string& value) {
    const char* end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, target);
    if (error != std::errc() || stop != end || target < 1 || target > most) {
      throw InputError(fmt::format("{} takes a number from 1 to {}, not '{}'", name, most, value));
    }
  });
}

void add_size(CLI::App& app, const std::string& name, const std::string& help,
              std::optional<Bytes>& target) {
  add_value(app, name, "SIZE", help, [=, &target](const std::string& size) {
    target = parse_bytes(size);
    if (target > Bytes()) return;
    throw InputError(fmt::format("{} takes a size such as 128GiB, not '{}'", name, size));
  });
}

void add_output_options(CLI::App& app, OutputOptions& output) {
  add_choice(app, "--format", "How to write the result (default: text)", output.format,
             {{"text", Format::Text}, {"json", Format::Json}});
  add_value(app, "-o,--output", "FILE", "Write here and not to standard output",
            [&](const std::string& path) {
              if (path.empty()) throw InputError("-o takes the name of a file");
              if (path != "-") output.file = path;
            });
}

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

void add_input_options(CLI::App& app, Scenario& scenario) {
  app.add_option_function<std::vector<std::string>>(
         "--set",
         [&](const std::vector<std::string>& settings) {
           for (const std::string& setting : settings) add_setting(setting, scenario.settings);
         },
         "Fixes an input by the name that the report gives it. May be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  add_value(app, "--entry", "FUNCTION", "Start here and not at main, with the parameters as inputs",
            [&](const std::string& name) {
              if (name.empty()) throw InputError("--entry takes the name of a function");
              scenario.entry = name;
            });
}

void add_scenario_options(CLI::App& app, Scenario& scenario) {
  Target& target = scenario.target;
  add_value(app, "--args", "STRING",
            "The program's arguments, split as a shell would. --args= means none; left out, they "
            "are unknown",
            [&](const std::string& line) { scenario.arguments = split_shell_words(line); });
  add_value(app, "--read-inputs", "DIR",
            "Where the program's input files are. Their content is still treated as unknown",
            [](const std::string& path) {
              std::error_code ignored;
              if (std::filesystem::is_directory(path, ignored)) return;
              throw InputError(fmt::format("--read-inputs: '{}' is not a folder", path));
            });
  add_value(app, "--device", "NAME|FILE",
            "A name from `vramfit devices`, or a profile (default: h100)",
            [&](const std::string& name) { target.device = load_device(name); });
  add_count(app, "--gpus", "How many such cards the machine has (default: 1)", target.gpus,
            most_gpus);
  add_choice(app, "--os", "The machine's system (default: linux)", target.os,
             {{"linux", Os::Linux}, {"windows", Os::Windows}, {"wsl", Os::Wsl}});
  add_size(app, "--host-memory", "The machine's RAM, such as 128GiB", target.host_memory);
  add_size(app, "--pinned-limit", "How much memory the machine can page-lock, where you know",
           target.pinned_limit);
  add_size(app, "--budget", "Your own limit on the total of one GPU", target.budget);
}

struct CheckFlags {
  std::vector<std::string> files;
  bool no_cache = false;
};

void add_check_options(CLI::App& app, CheckCommand& check, CheckFlags& flags) {
  CompileRequest& sources = check.sources;
  app.add_option("FILE", flags.files, "The source files of one program")->type_name("");
  add_scenario_options(app, check.scenario);
  add_input_options(app, check.scenario);
  add_output_options(app, check.output);
  add_choice(app, "--fail-on", "The least finding that exits with 1 (default: error)",
             check.fail_on,
             {{"error", Severity::Error}, {"warning", Severity::Warning}, {"never", std::nullopt}});
  app.add_flag("--strict", check.strict, "Also exit with 1 where the verdict is unknown");
  add_value(app, "--cuda-path", "DIR", "The CUDA toolkit whose headers are used",
            [&](const std::string& path) { sources.cuda_path = path; });
  add_value(app, "--cache-dir", "DIR", "Where compiled files are kept",
            [&](const std::string& path) { sources.cache_dir = path; });
  app.add_flag("--no-cache", flags.no_cache, "Neither read nor write compiled files");
  add_count(app, "-j", "How many files are compiled at once (default: one a core)", sources.jobs,
            most_jobs);
  app.footer(
      "Flags for the compiler, in nvcc's or Clang's spelling, follow `--`.\n"
      "Exit codes: 0 passed, 1 findings, 2 could not do the job.");
}

/// After the first file; a file called `main` says less than its folder does.
std::string program_name(const std::filesystem::path& file) {
  const auto folder = std::filesystem::absolute(file).lexically_normal().parent_path().filename();
  return file.stem() == "main" && !folder.empty() ? folder.string() : file.stem().string();
}

void complete(CheckCommand& check, const CheckFlags& flags) {
  if (flags.files.empty()) throw InputError("no source files: try `vramfit check FILE...`");
  if (std::ranges::count(flags.files, "") > 0) throw InputError("the name of a file is empty");
  check.sources.files.assign(flags.files.begin(), flags.files.end());
  if (!check.sources.cache_dir) check.sources.cache_dir = default_cache_dir();
  if (flags.no_cache) check.sources.cache_dir.reset();
  check.scenario.name = program_name(check.sources.files.front());
  DeviceProfile& device = check.scenario.target.device;
  if (device.name.empty() && device.properties.empty()) device = load_device("h100");
  if (check.scenario.target.os != Os::Linux) device.properties["concurrentManagedAccess"] = 0;
}

std::string explanation(const std::string& name) {
  if (name.empty()) return rules_to_markdown(all_rules());
  std::vector<std::string_view> names;
  for (const Rule* rule : all_rules()) {
    if (rule->name == lower_case(name)) return rule_to_markdown(*rule);
    names.push_back(rule->name);
  }
  throw InputError(fmt::format("unknown rule '{}'; known: {}", name, fmt::join(names, ", ")));
}

/// In the form that CLI11 takes: last first, and an empty value as a word of its own, since it
/// would fill `--args=` from the next word.
std::vector<std::string> for_parser(std::span<const std::string> words) {
  std::vector<std::string> result;
  for (const std::string& word : words) {
    const bool is_value = !result.empty() && result.back() == "--args";
    if (!is_value && word.starts_with("--") && word.find('=') == word.size() - 1) {
      result.push_back(word.substr(0, word.size() - 1));
      result.emplace_back();
    } else {
      result.push_back(word);
    }
  }
  std::ranges::reverse(result);
  return result;
}

}  // namespace

Command parse_command(const std::vector<std::string>& words) {
  CLI::App app("Finds how much GPU memory a CUDA program needs, from its source.", "vramfit");
  app.set_version_flag("--version", "vramfit " VRAMFIT_VERSION);
  app.require_subcommand(0, 1);
  CheckCommand check;
  CheckFlags flags;
  CLI::App& check_app = *app.add_subcommand("check", "Size a program, and say whether it fits");
  add_check_options(check_app, check, flags);
  DevicesCommand devices;
  CLI::App& devices_app = *app.add_subcommand("devices", "List the built-in devices");
  add_output_options(devices_app, devices.output);
  std::string rule;
  CLI::App& explain_app =
      *app.add_subcommand("explain", "Say what a rule finds, and how to fix it");
  explain_app.add_option("RULE", rule, "As a finding names it (default: every rule)")
      ->type_name("");

  const auto dashes = std::ranges::find(words, "--");
  if (dashes != words.end()) check.sources.flags.assign(dashes + 1, words.end());
  try {
    app.parse(for_parser({words.begin(), dashes}));
  } catch (const CLI::CallForVersion& version) {
    return PrintCommand{fmt::format("{}\n", version.what())};
  } catch (const CLI::Success&) {
    return PrintCommand{app.help()};
  } catch (const CLI::ExtrasError& error) {
    throw InputError(
        fmt::format("{} ({})", error.what(),
                    check_app ? "flags for the compiler go after `--`" : "see `vramfit --help`"));
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  if (devices_app) return devices;
  if (explain_app) return PrintCommand{explanation(rule)};
  if (!check_app) throw InputError("no command: try `vramfit check FILE...` or `vramfit --help`");
  complete(check, flags);
  return check;
}

}  // namespace vramfit
