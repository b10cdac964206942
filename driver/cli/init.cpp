#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "analyzer/support/input_error.h"
#include "driver/cli/commands.h"
#include "driver/cli/output.h"
#include "driver/cli/progress.h"
#include "driver/pipeline/monitor.h"
#include "driver/pipeline/selection_plan.h"
#include "driver/project/config/starter.h"

namespace vramfit {
namespace {

struct InitCommand {
  std::vector<std::string> devices;
  std::optional<FilePath> database;
};

void create(const FilePath& path, const std::string& text) {
  std::FILE* file = std::fopen(path.c_str(), "wx");
  const bool is_written = file != nullptr && std::fputs(text.c_str(), file) >= 0;
  if (file != nullptr && std::fclose(file) == 0 && is_written) return;
  const std::string cause = std::strerror(errno);
  if (file != nullptr) std::remove(path.c_str());
  throw InputError(fmt::format("cannot write {}: {}", path.string(), cause));
}

bool run_init(const InitCommand& command) {
  const FilePath file = project::configuration_name;
  std::error_code ignored;
  if (std::filesystem::exists(file, ignored)) {
    throw InputError(fmt::format("{} exists already, and is left as it is", file.string()));
  }
  Progress progress;
  pipeline::Monitor monitor([&](const std::string& line) { progress.show(line); });
  CompileRequest request;
  request.cache_dir = default_cache_dir();
  const project::Starter starter =
      project::survey_project(command.database ? command.database : project::find_database("."),
                              monitor.watching(request), pipeline::is_modelled);
  monitor.end_progress();
  create(file, starter_text(starter, command.devices));
  write_output(fmt::format("Wrote {}. {}\n", file.string(), next_step(starter)), {});
  return true;
}

}  // namespace

Action declare_init(OptionSet& options) {
  const auto init = std::make_shared<InitCommand>();
  options.repeated("--device", "NAME|FILE", "A card that the programs must fit. May be repeated",
                   [init](const std::string& given) {
                     const std::string name = load_device(given).name;
                     const std::string& entry = is_file(given) ? given : name;
                     if (std::ranges::count(init->devices, entry) == 0)
                       init->devices.push_back(entry);
                   });
  options.value("-p", "DIR", "Where compile_commands.json is (default: the usual places)",
                [init](const std::string& path) { init->database = path; });
  return [init] { return run_init(*init); };
}

}  // namespace vramfit
