#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <functional>

#include "analyzer/support/input_error.h"
#include "analyzer/support/lists.h"
#include "analyzer/support/nearest_name.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/strings.h"
#include "driver/project/build/shell_words.h"
#include "driver/project/config/configuration.h"

namespace vramfit::project {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t largest_file = std::size_t{1} << 20;
constexpr int most_arguments = 64;

/// A key of the file with its value, which it reads as one type or refuses with its line.
class Setting {
 public:
  using Handlers = std::vector<std::pair<std::string, std::function<void(const Setting&)>>>;

  Setting(const Configuration& file, std::string key, const toml::node& value, unsigned line)
      : file_(&file), key_(std::move(key)), value_(&value), line_(line) {}

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] std::string origin() const {
    return fmt::format("{}:{}", shown(file_->file), line_);
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError(fmt::format("{}: {}", origin(), why));
  }

  [[noreturn]] void expect(std::string_view kind) const {
    const auto given = value_->value_exact<std::string>();
    refuse(fmt::format("`{}` takes {}{}", key_, kind, given ? ", not '" + *given + "'" : ""));
  }

  [[nodiscard]] std::string text() const {
    const auto text = value_->value_exact<std::string>();
    if (!text || text->empty()) expect("text in quotes");
    return *text;
  }

  [[nodiscard]] bool flag() const {
    if (!value_->is_boolean()) expect("true or false");
    return *value_->value_exact<bool>();
  }

  [[nodiscard]] std::int64_t number() const {
    if (!value_->is_integer()) expect("a whole number");
    return *value_->value_exact<std::int64_t>();
  }

  [[nodiscard]] unsigned count(unsigned most) const {
    if (number() < 1 || number() > most) expect(fmt::format("a number from 1 to {}", most));
    return number();
  }

  [[nodiscard]] Bytes size(std::string_view kind = "a size such as \"24 GiB\"") const {
    const std::optional<Bytes> size =
        value_->is_integer() ? Bytes(number()) : parse_bytes(value_->value_or(""));
    if (!(size > Bytes())) expect(kind);
    return *size;
  }

  [[nodiscard]] FilePath path() const { return real_path(file_->folder / text()); }
  /// A pattern that matches nothing stands for itself, and is reported where it is needed.
  [[nodiscard]] std::vector<FilePath> paths() const {
    const std::vector<FilePath> found =
        is_file(path()) ? std::vector<FilePath>() : glob(file_->folder, text());
    return found.empty() ? std::vector{path()} : found;
  }

  [[nodiscard]] GrowthThreshold threshold() const {
    constexpr std::string_view kind = R"(a share such as "5%" or a size such as "512 MiB")";
    const auto threshold = value_->is_string() ? parse_threshold(text()) : std::nullopt;
    if (!threshold) expect(kind);
    return *threshold;
  }

  template <class T>
  [[nodiscard]] T choice(const std::vector<std::pair<std::string, T>>& choices) const {
    Words names;
    for (const auto& [name, value] : choices) {
      if (name == lower_case(value_->value_or(""))) return value;
      names.push_back('"' + name + '"');
    }
    expect(fmt::format("one of {}", fmt::join(names, ", ")));
  }

  /// One value stands for a list of one.
  [[nodiscard]] std::vector<Setting> elements() const {
    if (!value_->is_array()) return {*this};
    std::vector<Setting> elements;
    for (const toml::node& element : *value_->as_array()) {
      elements.emplace_back(*file_, key_, element, element.source().begin.line);
    }
    return elements;
  }

  [[nodiscard]] Words texts() const {
    Words texts;
    for (const Setting& element : elements()) texts.push_back(element.text());
    return texts;
  }

  /// A list of words, or one text that is split as a shell would.
  [[nodiscard]] Words words() const {
    if (value_->is_string()) return split_shell_words(value_->value_or(""), origin());
    Words words;
    for (const Setting& word : elements()) {
      if (!word.value_->is_string() && !word.value_->is_integer()) word.expect("text in quotes");
      words.push_back(word.value_->is_string() ? word.value_->value_or("")
                                               : std::to_string(word.number()));
    }
    return words;
  }

  /// In the order of the file.
  [[nodiscard]] std::vector<Setting> members() const {
    if (!value_->is_table()) expect("a table");
    std::vector<Setting> members;
    for (const auto& [key, value] : *value_->as_table())
      members.emplace_back(*file_, std::string(key.str()), value, key.source().begin.line);
    std::ranges::sort(members, {},
                      [](const Setting& each) { return std::tie(each.line_, each.key_); });
    return members;
  }

  /// Gives each member to the handler of its name.
  void read_table(const Handlers& handlers, std::string_view noun = "key") const {
    Words names;
    for (const auto& handler : handlers) names.push_back(handler.first);
    for (const Setting& member : members()) {
      const auto found = std::ranges::find(names, member.key());
      if (found == names.end()) {
        member.refuse(fmt::format("unknown {} `{}`{}; the nearest is `{}`", noun, member.key(),
                                  key_.empty() ? "" : " in `" + key_ + "`",
                                  nearest_name(member.key(), names)));
      }
      handlers[found - names.begin()].second(member);
    }
  }

 private:
  const Configuration* file_;
  std::string key_;
  const toml::node* value_;
  unsigned line_;
};

void read_devices(const Setting& list, MachineSettings& machine) {
  std::vector<DeviceProfile>& devices = machine.devices;
  for (const Setting& element : list.elements()) {
    const std::string name = is_file(element.path()) ? shown(element.path()) : element.text();
    try {
      devices.push_back(load_device(name));
      machine.device_names.push_back(name);
    } catch (const InputError& error) {
      element.refuse(error.what());
    }
    if (std::ranges::count(devices, devices.back().name, &DeviceProfile::name) > 1) {
      element.refuse(fmt::format("the device '{}' is listed twice", devices.back().name));
    }
  }
  if (devices.empty()) list.expect("at least one device");
}

Setting::Handlers with_machine_keys(MachineSettings& machine, Setting::Handlers handlers) {
  handlers.insert(
      handlers.end(),
      {{"devices", [&](const Setting& value) { read_devices(value, machine); }},
       {"gpus", [&](const Setting& value) { machine.gpus = value.count(most_gpus); }},
       {"ranks", [&](const Setting& value) { machine.ranks = value.count(most_ranks); }},
       {"os",
        [&](const Setting& value) {
          machine.os =
              value.choice<Os>({{"linux", Os::Linux}, {"windows", Os::Windows}, {"wsl", Os::Wsl}});
        }},
       {"host_memory", [&](const Setting& value) { machine.host_memory = value.size(); }},
       {"pinned_limit", [&](const Setting& value) { machine.pinned_limit = value.size(); }},
       {"budget", [&](const Setting& value) { machine.budget = value.size(); }}});
  return handlers;
}

TensorSpec read_tensor(const Setting& value) {
  const std::string text = value.text();
  try {
    return parse_tensor(text);
  } catch (const InputError& error) {
    value.refuse(error.what());
  }
}

NamedScenario read_scenario(const Setting& table) {
  NamedScenario scenario;
  scenario.name = table.key();
  scenario.origin = table.origin();
  RunSettings& run = scenario.run;
  table.read_table(with_machine_keys(
      run.machine,
      {{"program", [&](const Setting& value) { scenario.program = value.text(); }},
       {"files",
        [&](const Setting& value) {
          for (const Setting& file : value.elements()) append_new(file.paths(), scenario.files);
        }},
       {"flags", [&](const Setting& value) { scenario.flags = value.words(); }},
       {"args", [&](const Setting& value) { run.arguments = value.words(); }},
       {"set",
        [&](const Setting& value) {
          for (const Setting& input : value.members()) run.inputs[input.key()] = input.number();
        }},
       {"tensor",
        [&](const Setting& value) {
          for (const Setting& each : value.members()) run.tensors[each.key()] = read_tensor(each);
        }},
       {"entry", [&](const Setting& value) { run.entry = value.text(); }},
       {"read_inputs", [&](const Setting& value) { run.read_inputs = value.path(); }},
       {"effort", [&](const Setting& value) { run.effort = value.count(most_effort); }},
       {"stats", [&](const Setting& value) { run.stats = value.flag(); }},
       {"cpu_entry", [&](const Setting& value) { run.cpu_entry = value.text(); }},
       {"gpu_entry", [&](const Setting& value) { run.gpu_entry = value.text(); }},
       {"cpu_scenario", [&](const Setting& value) { scenario.cpu_scenario = value.text(); }}}));
  if (scenario.name.empty()) table.refuse("a scenario needs a name");
  if (scenario.program.empty() == scenario.files.empty()) {
    table.refuse(fmt::format("the scenario `{}` needs either `program` or `files`", scenario.name));
  }
  return scenario;
}

void read_scenarios(const Setting& table, std::vector<NamedScenario>& scenarios) {
  Words names;
  for (const Setting& member : table.members()) {
    scenarios.push_back(read_scenario(member));
    names.push_back(member.key());
  }
  for (const NamedScenario& scenario : scenarios) {
    const std::string& other = scenario.cpu_scenario;
    if (other == scenario.name) {
      throw InputError(scenario.origin + ": `cpu_scenario` must name another scenario");
    }
    if (other.empty() || std::ranges::count(names, other) != 0) continue;
    throw InputError(
        fmt::format("{}: `cpu_scenario`: no scenario is named `{}`; the nearest is `{}`",
                    scenario.origin, other, nearest_name(other, names)));
  }
}

void read_rules(const Setting& table, Configuration& configuration) {
  Setting::Handlers handlers;
  for (const Rule* rule : all_rules()) {
    handlers.emplace_back(rule->name, [&](const Setting& value) {
      configuration.severities[value.key()] =
          value.choice<std::optional<Severity>>({{"error", Severity::Error},
                                                 {"warning", Severity::Warning},
                                                 {"note", Severity::Note},
                                                 {"off", std::nullopt}});
    });
  }
  table.read_table(handlers, "rule");
}

/// The file numbers arguments from 1. This gives an index from 0.
unsigned read_argument(const Setting& value) {
  if (value.number() < 1 || value.number() > most_arguments)
    value.expect(fmt::format("an argument's number, from 1 to {}", most_arguments));
  return value.number() - 1;
}

void read_allocator(const Setting& table, std::vector<DeclaredFunction>& functions) {
  DeclaredFunction allocator{table.key(), DeclaredFunction::Role::Allocates};
  Words releases;
  unsigned released = 0;
  table.read_table(
      {{"size",
        [&](const Setting& value) {
          for (const Setting& each : value.elements())
            allocator.sizes.push_back(read_argument(each));
        }},
       {"pointer", [&](const Setting& value) { allocator.pointer = read_argument(value); }},
       {"memory",
        [&](const Setting& value) {
          allocator.space = value.choice<Space>(
              {{"device", Space::Device}, {"managed", Space::Managed}, {"pinned", Space::Pinned}});
        }},
       {"release", [&](const Setting& value) { releases = value.texts(); }},
       {"release_pointer", [&](const Setting& value) { released = read_argument(value); }}});
  if (allocator.sizes.empty())
    table.refuse(fmt::format("the allocator `{}` needs `size`", allocator.name));
  functions.push_back(allocator);
  for (const std::string& name : releases)
    functions.push_back({name, DeclaredFunction::Role::Releases, allocator.space, released});
}

void read_root(const Setting& root, Configuration& into) {
  // First, since another version has other keys.
  for (const Setting& member : root.members()) {
    if (member.key() != "version" || member.number() == configuration_version) continue;
    member.refuse(fmt::format("this vramfit reads `version` {} only, not {}", configuration_version,
                              member.number()));
  }
  root.read_table(with_machine_keys(
      into.machine,
      {{"version", [](const Setting&) {}},
       {"database", [&](const Setting& value) { into.database = value.path(); }},
       {"fail_on",
        [&](const Setting& value) {
          into.fail_on.emplace(value.choice<std::optional<Severity>>(
              {{"error", Severity::Error}, {"warning", Severity::Warning}, {"never", {}}}));
        }},
       {"strict", [&](const Setting& value) { into.strict = value.flag(); }},
       {"baseline", [&](const Setting& value) { into.baseline = value.path(); }},
       {"regression_threshold",
        [&](const Setting& value) { into.regression_threshold = value.threshold(); }},
       {"exclude", [&](const Setting& value) { into.excluded_paths = value.texts(); }},
       {"exclude_programs", [&](const Setting& value) { into.excluded_programs = value.texts(); }},
       {"harmless",
        [&](const Setting& value) {
          for (const std::string& name : value.texts()) into.functions.push_back({name});
        }},
       {"allocators",
        [&](const Setting& value) {
          for (const Setting& each : value.members()) read_allocator(each, into.functions);
        }},
       {"rules", [&](const Setting& value) { read_rules(value, into); }},
       {"scenarios", [&](const Setting& value) { read_scenarios(value, into.scenarios); }}}));
}

}  // namespace

std::optional<GrowthThreshold> parse_threshold(std::string text) {
  std::erase(text, ' ');
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  const std::string_view unit = end;
  if (unit == "%" || (unit.empty() && number == 0)) return GrowthThreshold{number, std::nullopt};
  const std::optional<Bytes> size = unit.empty() ? std::nullopt : parse_bytes(text);
  return size ? std::optional(GrowthThreshold{std::nullopt, size}) : std::nullopt;
}

Configuration read_configuration(const FilePath& file) {
  Configuration configuration;
  configuration.folder = real_path(std::filesystem::absolute(file).parent_path());
  configuration.file = configuration.folder / file.filename();
  const std::string name = shown(configuration.file);
  std::error_code ignored;
  if (is_file(file) && std::filesystem::file_size(file, ignored) > largest_file) {
    throw InputError(fmt::format("'{}' is not a configuration: it is larger than 1 MiB", name));
  }
  const std::optional<std::string> text = read_text(file);
  if (!text) throw InputError(fmt::format("cannot read the configuration '{}'", file.string()));
  try {
    const toml::table root = toml::parse(*text);
    read_root(Setting(configuration, "", root, 1), configuration);
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}:{}: {}", name, error.source().begin.line, error.description()));
  }
  return configuration;
}

}  // namespace vramfit::project
