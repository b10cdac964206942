#include "analyzer/footprint/value_origin.h"

#include <fmt/format.h>

#include <array>

namespace vramfit {
namespace {

struct OriginPrinter {
  std::string operator()(const std::string& description) const { return description; }
  std::string operator()(origins::CommandLine part) const {
    constexpr std::array texts{"the command line", "the options on the command line",
                               "the number of arguments", "an argument", "an option"};
    return texts.at(static_cast<std::size_t>(part));
  }
  std::string operator()(const origins::Argument& argument) const {
    return fmt::format("argv[{}]", argument.index);
  }
  std::string operator()(const origins::Environment& variable) const { return "$" + variable.name; }
  std::string operator()(const origins::File& file) const {
    if (file.part == origins::File::Part::Presence) return "whether a file can be opened";
    constexpr std::array parts{"contents", "size", "full name", "matches"};
    return fmt::format("the {} of {}{}", parts.at(static_cast<std::size_t>(file.part)),
                       file.name ? "`" + *file.name + "`" : "a file",
                       file.may_be_written ? ", which the program may have written" : "");
  }
  std::string operator()(const origins::Caller& caller) const {
    constexpr std::array roots{"the parameter `{}`", "the object", "the variable `{}`"};
    const std::string root =
        fmt::format(fmt::runtime(roots.at(static_cast<std::size_t>(caller.root))), caller.name);
    return caller.is_pointer ? root + " (0 for a null pointer)" : root;
  }
  std::string operator()(const origins::Undefined& undefined) const {
    return fmt::format("`{}`, which has {}", undefined.function,
                       undefined.is_standard ? "no model" : "no definition and no model");
  }
  std::string operator()(const origins::CallResult& result) const {
    return fmt::format("the result of `{}`", result.function);
  }
};

}  // namespace

std::string to_string(const ValueOrigin& origin) { return std::visit(OriginPrinter(), origin); }

bool is_choice(const ValueOrigin& origin) {
  const auto* caller = std::get_if<origins::Caller>(&origin);
  return caller != nullptr && caller->is_choice;
}

bool is_readable_file(const ValueOrigin& origin) {
  const auto* file = std::get_if<origins::File>(&origin);
  return file != nullptr && !file->may_be_written;
}

}  // namespace vramfit
