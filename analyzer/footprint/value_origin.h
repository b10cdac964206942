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
  enum class Part : std::uint8_t { Contents, Size, FullName, Matches, Presence };
  Part part = Part::Contents;
  std::optional<std::string> name{};  ///< As the program spells it, if that is known.
  bool may_be_written = false;        ///< By the program itself.
  bool operator==(const File&) const = default;
};

/// What a library's caller chooses, or what an earlier call may have changed.
struct Caller {
  enum class Root : std::uint8_t { Parameter, Object, Variable };
  Root root = Root::Parameter;
  std::string name{};
  std::string path{};  ///< The way to a part of it, as `plan.shape.extent[0]`. Empty for the whole.
  bool is_choice = false;   ///< A flag, an enumeration or whether a pointer is set, and no count.
  bool is_pointer = false;  ///< The value is 1 unless that is null.
  /// What it says of a tensor, and the way to that.
  enum class Facet : std::uint8_t { None, Device, Rank, Type, Layout, Extent };
  Facet facet = Facet::None;
  std::string tensor{};
  bool operator==(const Caller&) const = default;
};

/// A function without a body or a model.
struct Undefined {
  std::string function;
  bool is_standard = false;
  bool operator==(const Undefined&) const = default;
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
                   origins::File, origins::Caller, origins::Undefined, origins::CallResult> {
  using variant::variant;
  bool operator==(const ValueOrigin&) const = default;
};

/// Completes "depends on ..." or "from ...".
std::string to_string(const ValueOrigin& origin);
bool is_choice(const ValueOrigin& origin);
/// Whether `--read-inputs` could supply it: not standard input, nor a file that the program writes.
bool is_readable_file(const ValueOrigin& origin);

}  // namespace vramfit
