#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/expr/range.h"
#include "analyzer/footprint/site.h"
#include "analyzer/footprint/tensors.h"
#include "analyzer/footprint/value_origin.h"

namespace vramfit {

inline constexpr std::string_view argument_count_name = "argc";

/// An input that some run of a program has read.
struct KnownInput {
  std::uint64_t key = 0;  ///< The same in every run that reads it.
  std::string name{};
  ValueOrigin origin{};
  Location where{};
  Range range{};
  Range argument_count{};            ///< The values of `argc` at which the program reads it.
  std::optional<Integer> initial{};  ///< What its variable holds where it is not given.
  bool is_from_library = false;

  /// Its place in `argv`, if it has a fixed one.
  [[nodiscard]] std::optional<std::size_t> position() const;
};

/// What the runs of one program share, so that a name means one input in all of them.
struct InputBook {
  std::vector<KnownInput> inputs;
  /// The loops that go through the command line.
  std::set<const void*> option_loops;

  [[nodiscard]] const KnownInput* find(std::string_view name) const;
};

using InputValues = std::map<std::string, Integer, std::less<>>;

/// Which runs of a program an execution stands for.
struct InputChoices {
  enum class Rest : std::uint8_t {
    Open,    ///< Given or not, with any value.
    Given,   ///< Every number is given and positive, and no other option or variable is.
    Absent,  ///< No environment variable is set.
  };
  InputValues fixed{};
  Rest rest = Rest::Open;
  std::set<std::string> unset_variables{};  ///< Whatever `rest` says.
  Range argument_count{};
  /// The places in `argv` whose last number is an input, whatever the given arguments say.
  std::set<std::size_t> freed_arguments{};
  TensorSpecs tensors{};
  /// The tensors that the user did not give have any type and layout, and are not empty.
  bool probes_tensors = false;
  /// What a library counts stays an input even where the data is known, so that the user can set
  /// it.
  bool keeps_library_inputs = false;
};

/// Where the number begins in a word such as `512` or `--size=512`. Empty for any other word.
std::optional<std::size_t> number_in_argument(std::string_view word);

}  // namespace vramfit
