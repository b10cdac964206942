#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

namespace vramfit {
namespace origins {

/// The command line as a whole, or what is known of it without a fixed place in `argv`.
enum class CommandLine : std::uint8_t { Whole, Options, Count, OneArgument, OneOption };

struct Argument {
  std::size_t index = 0;  ///< In `argv`.
  bool operator==(const Argument&) const = default;
};

struct Environment {
  std::string name;
  bool operator==(const Environment&) const = default;
};

struct File {
  enum class Part : std::uint8_t { Contents, Size, FullName, Matches };
  Part part = Part::Contents;
  std::optional<std::string> name{};  ///< As the program spells it, if that is known.
  bool may_be_written = false;        ///< By the program itself.
  bool operator==(const File&) const = default;
};

/// Of a library's entry.
struct Parameter {
  std::string name;
  std::optional<std::int64_t> member{};  ///< An offset in the object that it points to.
  bool operator==(const Parameter&) const = default;
};

/// A library's global, which an earlier call may have changed.
struct Variable {
  std::string name;
  bool operator==(const Variable&) const = default;
};

struct CallResult {
  std::string function;
  bool operator==(const CallResult&) const = default;
};

}  // namespace origins

/// Where an input or an unknown value comes from. A string describes any other source, and is only
/// ever shown.
struct ValueOrigin
    : std::variant<std::string, origins::CommandLine, origins::Argument, origins::Environment,
                   origins::File, origins::Parameter, origins::Variable, origins::CallResult> {
  using variant::variant;
  bool operator==(const ValueOrigin&) const = default;
};

/// Completes "depends on ..." or "from ...".
std::string to_string(const ValueOrigin& origin);
/// Whether `--read-inputs` could supply it: not standard input, nor a file that the program writes.
bool is_readable_file(const ValueOrigin& origin);

}  // namespace vramfit
