#include "driver/cli/analysis_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "analyzer/support/input_error.h"
#include "driver/pipeline/measured.h"
#include "driver/project/build/shell_words.h"

namespace vramfit {
namespace {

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

void add_tensor(const std::string& setting, TensorSpecs& tensors) {
  const std::size_t sign = setting.find('=');
  if (sign == 0 || sign == std::string::npos)
    throw InputError(fmt::format("--tensor takes NAME=SPEC, not '{}'", setting));
  tensors[setting.substr(0, sign)] = parse_tensor(setting.substr(sign + 1));
}

void add_variable(const std::string& setting, std::map<std::string, std::string>& environment) {
  const std::size_t sign = setting.find('=');
  if (sign == 0 || sign == std::string::npos)
    throw InputError(fmt::format("--env takes NAME=VALUE, not '{}'", setting));
  environment[setting.substr(0, sign)] = setting.substr(sign + 1);
}

void add_run_options(OptionSet& options, project::RunSettings& run) {
  options.value(
      "--args", "STRING",
      "The program's arguments, split as a shell would. --args= means none; left out, they "
      "are unknown",
      [&](const std::string& line) { run.arguments = split_shell_words(line, "--args"); });
  options.repeated("--env", "NAME=VALUE",
                   "A variable of the program's environment. May be repeated",
                   [&](const std::string& setting) { add_variable(setting, run.environment); });
  options.repeated("--set", "NAME=VALUE",
                   "Fixes an input by the name that the report gives it. May be repeated",
                   [&](const std::string& setting) { add_setting(setting, run.inputs); });
  options.repeated(
      "--tensor", "NAME=SPEC",
      "A tensor that --entry takes, such as x=float16[batch,1024], or x=none. May be repeated",
      [&](const std::string& setting) { add_tensor(setting, run.tensors); });
  options.value("--read-inputs", "DIR", "Read the files under DIR that the program opens",
                [&](const std::string& path) {
                  std::error_code ignored;
                  if (!std::filesystem::is_directory(path, ignored)) {
                    throw InputError(fmt::format("--read-inputs: '{}' is not a folder", path));
                  }
                  run.read_inputs = path;
                });
  options.count("--effort",
                "Follow N times as much of the run, in about N times as long (default: 1)",
                run.effort, project::most_effort);
  options.word("--entry", "FUNCTION", "Start here and not at main, with the parameters as inputs",
               run.entry);
  options.word("--cpu-entry", "FUNCTION", "The CPU path, to compare the GPU path with",
               run.cpu_entry);
  options.word("--gpu-entry", "FUNCTION", "The GPU path of that comparison", run.gpu_entry);
}

void add_machine_options(OptionSet& options, project::MachineSettings& machine) {
  options.value("--device", "NAME|FILE",
                "A name from `vramfit devices`, or a profile (default: h100)",
                [&](const std::string& name) { machine.devices = {load_device(name)}; });
  options.count("--gpus", "How many such cards the machine has (default: 1)", machine.gpus,
                project::most_gpus);
  options.count("--ranks", "How many MPI ranks share the machine's GPUs", machine.ranks,
                project::most_ranks);
  options.choice("--os", "The machine's system (default: linux)", machine.os,
                 {{"linux", Os::Linux}, {"windows", Os::Windows}, {"wsl", Os::Wsl}});
  options.size("--host-memory", "The machine's RAM, such as 128GiB", machine.host_memory);
  options.size("--pinned-limit", "How much memory the machine can page-lock, where you know",
               machine.pinned_limit);
  options.size("--budget", "Your own limit on the total of one GPU", machine.budget);
}

void set_shard(const std::string& text, pipeline::Selection& selection) {
  const char* end = text.data() + text.size();
  const auto first = std::from_chars(text.data(), end, selection.shard);
  if (first.ec == std::errc() && *first.ptr == '/') {
    const auto second = std::from_chars(first.ptr + 1, end, selection.shards);
    const bool is_in_range = selection.shard >= 1 && selection.shard <= selection.shards;
    if (second.ec == std::errc() && second.ptr == end && is_in_range) return;
  }
  throw InputError(
      fmt::format("--shard takes I/N with I from 1 to N, such as 1/4, not '{}'", text));
}

void add_selection_options(OptionSet& options, AnalysisOptions& analysis) {
  pipeline::Selection& selection = analysis.request.selection;
  options.value("-p", "DIR", "Where compile_commands.json is (default: the usual places)",
                [&](const std::string& path) { selection.database = path; });
  options.repeated("--program", "NAME", "Only this program of the database. May be repeated",
                   [&](const std::string& name) { selection.programs.push_back(name); });
  options.value("--shard", "I/N", "Only part I of N of the selected programs, for a CI matrix",
                [&](const std::string& text) { set_shard(text, selection); });
  options.value("--config", "FILE", "The configuration (default: the nearest vramfit.toml)",
                [&](const std::string& path) { analysis.configuration_file = path; });
  options.repeated("--scenario", "NAME", "Only this scenario of the configuration. May be repeated",
                   [&](const std::string& name) { selection.scenarios.push_back(name); });
}

}  // namespace

void declare_analysis(OptionSet& options, AnalysisOptions& analysis) {
  pipeline::Request& request = analysis.request;
  CompileRequest& sources = request.sources;
  sources.flags = options.after_dashes().value_or(OptionSet::Words());
  request.selection.searches_project = !options.after_dashes();
  options.operands("FILE",
                   "The source files of one program. With a compile database, any files: the "
                   "programs that they are part of are analysed (default: all)",
                   analysis.files);
  add_selection_options(options, analysis);
  add_run_options(options, request.run);
  add_machine_options(options, request.run.machine);
  options.value(
      "--measured", "FILE", "A trace whose measurements fill in what the analysis cannot know",
      [&](const std::string& path) { request.measured = pipeline::read_measurement(path); });
  options.value("--cuda-path", "DIR", "The CUDA toolkit whose headers are used",
                [&](const std::string& path) { sources.cuda_path = path; });
  options.value("--cache-dir", "DIR", "Where compiled files are kept",
                [&](const std::string& path) { sources.cache_dir = path; });
  options.flag("--no-cache", "Neither read nor write compiled files", analysis.no_cache);
  options.count("-j", "How many files are compiled at once (default: one a core)", sources.jobs,
                most_jobs);
  options.flag("--stats", "Say on standard error where the time and the steps went",
               request.run.stats);
  options.footer(
      "Flags for the compiler, in nvcc's or Clang's spelling, follow `--`.\n"
      "Exit codes: 0 passed, 1 findings, 2 could not do the job.");
}

pipeline::Request request_of(const AnalysisOptions& analysis) {
  if (std::ranges::count(analysis.files, "") > 0) throw InputError("the name of a file is empty");
  pipeline::Request request = analysis.request;
  request.sources.files.assign(analysis.files.begin(), analysis.files.end());
  if (!request.sources.cache_dir) request.sources.cache_dir = default_cache_dir();
  if (analysis.no_cache) request.sources.cache_dir.reset();
  request.configuration = configuration_from(analysis.configuration_file);
  request.finds_configurations = !analysis.configuration_file;
  return request;
}

project::Configuration configuration_from(std::optional<FilePath> file) {
  if (!file) file = project::find_configuration(".");
  return file ? project::read_configuration(*file) : project::Configuration();
}

}  // namespace vramfit
