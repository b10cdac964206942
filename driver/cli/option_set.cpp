#include "driver/cli/option_set.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <csignal>
#include <iostream>

#include "analyzer/support/input_error.h"
#include "analyzer/support/strings.h"
#include "driver/cli/output.h"

namespace vramfit {
namespace {

constexpr int passed = 0;
constexpr int has_findings = 1;
constexpr int could_not_run = 2;

/// In the form that CLI11 takes: last first, and an empty value as a word of its own, since it
/// would fill `--args=` from the next word.
OptionSet::Words for_parser(std::span<const std::string> words) {
  OptionSet::Words result;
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

Action print(const std::string& text) {
  return [text] {
    write_output(text, {});
    return true;
  };
}

std::string hint(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  if (chosen.empty()) return fmt::format("see `{} --help`", app.get_name());
  if (chosen.front()->get_option_no_throw("--cuda-path") != nullptr)
    return "flags for the compiler go after `--`";
  return fmt::format("see `{} {} --help`", app.get_name(), chosen.front()->get_name());
}

Action parse(const Tool& tool, const OptionSet::Words& words) {
  CLI::App app(tool.summary, tool.name);
  app.set_version_flag("--version", tool.name + " " VRAMFIT_VERSION);
  app.require_subcommand(0, 1);
  const auto dashes = std::ranges::find(words, "--");
  std::optional<OptionSet::Words> after_dashes;
  if (dashes != words.end()) after_dashes.emplace(dashes + 1, words.end());
  std::map<std::string, Action> actions;
  for (const Command& command : tool.commands) {
    OptionSet options(*app.add_subcommand(command.name, command.summary), after_dashes);
    if (command.declare != nullptr) actions[command.name] = command.declare(options);
  }
  try {
    app.parse(for_parser({words.begin(), dashes}));
  } catch (const CLI::CallForVersion& version) {
    return print(fmt::format("{}\n", version.what()));
  } catch (const CLI::Success&) {
    return print(app.help());
  } catch (const CLI::ExtrasError& error) {
    throw InputError(fmt::format("{} ({})", error.what(), hint(app)));
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  if (app.get_subcommands().empty()) {
    throw InputError(
        fmt::format("no command: try `{0} {1}` or `{0} --help`", tool.name, tool.first_try));
  }
  return actions.at(app.get_subcommands().front()->get_name());
}

}  // namespace

void OptionSet::value(const std::string& name, const std::string& type, const std::string& help,
                      const Setter& set) {
  app_.add_option_function<std::string>(name, set, help)->type_name(type)->take_last();
}

void OptionSet::repeated(const std::string& name, const std::string& type, const std::string& help,
                         const Setter& add) {
  const auto add_all = [add](const Words& values) { std::ranges::for_each(values, add); };
  app_.add_option_function<Words>(name, add_all, help)->type_name(type)->allow_extra_args(false);
}

void OptionSet::flag(const std::string& name, const std::string& help, bool& target) {
  app_.add_flag(name, target, help);
}

void OptionSet::operand(const std::string& name, const std::string& help, std::string& target) {
  app_.add_option(name, target, help)->type_name("");
}

void OptionSet::operands(const std::string& name, const std::string& help, Words& target) {
  app_.add_option(name, target, help)->type_name("");
}

void OptionSet::footer(const std::string& text) { app_.footer(text); }

void OptionSet::count(const std::string& name, const std::string& help, unsigned& target,
                      unsigned most) {
  value(name, "N", help, [=, &target](const std::string& number) {
    const char* end = number.data() + number.size();
    const auto [stop, error] = std::from_chars(number.data(), end, target);
    if (error != std::errc() || stop != end || target < 1 || target > most) {
      throw InputError(fmt::format("{} takes a number from 1 to {}, not '{}'", name, most, number));
    }
  });
}

void OptionSet::size(const std::string& name, const std::string& help,
                     std::optional<Bytes>& target) {
  value(name, "SIZE", help, [=, &target](const std::string& size) {
    target = parse_bytes(size);
    if (target > Bytes()) return;
    throw InputError(fmt::format("{} takes a size such as 128GiB, not '{}'", name, size));
  });
}

void OptionSet::pick(const std::string& name, const std::string& help, const Words& names,
                     const std::function<void(std::size_t)>& set) {
  value(name, fmt::format("{}", fmt::join(names, "|")), help, [=](const std::string& word) {
    const auto found = std::ranges::find(names, lower_case(word));
    if (found == names.end()) {
      throw InputError(
          fmt::format("{} takes one of {}, not '{}'", name, fmt::join(names, ", "), word));
    }
    set(found - names.begin());
  });
}

int run_tool(const Tool& tool, std::span<char* const> words) {
  // Past a limit on file sizes, a write then fails as it does on a full disk. Unlike an ignored
  // signal, a handler is not passed on to the programs that the verifier starts.
  std::signal(SIGXFSZ, [](int /*signal*/) {});
  try {
    for (const Command& command : tool.commands) {
      if (command.hand_over != nullptr && !words.empty() && words.front() == command.name)
        command.hand_over(words.subspan(1));
    }
    return parse(tool, {words.begin(), words.end()})() ? passed : has_findings;
  } catch (const InputError& error) {
    std::cerr << tool.name << ": error: " << error.what() << '\n';
  } catch (const std::exception& error) {
    std::cerr << tool.name << ": internal error: " << error.what() << '\n';
  }
  return could_not_run;
}

}  // namespace vramfit
