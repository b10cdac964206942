#pragma once

// What the source says about types and functions, as far as it takes to stand in for a caller.
// Types refer to each other by name, through `Program::shape`.

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/footprint/site.h"

namespace vramfit {

struct Shape {
  enum class Kind : std::uint8_t {
    Opaque,
    Signed,
    Unsigned,
    Flag,
    Length,  ///< Of a container.
    Enumeration,
    Pointer,
    Reference,
    Null,  ///< A pointer that is best left null, such as a `shared_ptr`'s to its count.
    Array,
    Vector,
    Tensor,  ///< The record behind a tensor of PyTorch's.
    Record,
  };
  struct Member {
    std::string name{};  ///< Empty for a base, and for what a library's class keeps to itself.
    std::string type{};
    std::uint64_t offset = 0;
    /// All the code that can name it is in the file. `uses` then has each statement that reads it,
    /// other than to test it, or that takes its address.
    bool is_closed = false;
    std::vector<Location> uses{};
  };

  Kind kind = Kind::Opaque;
  std::uint64_t bytes = 0;
  std::string element{};    ///< Of a pointer, a reference, an array or a vector.
  std::uint64_t count = 0;  ///< Of an array.
  std::int64_t least = 0;   ///< Among an enumeration's values.
  std::int64_t most = 0;
  std::vector<Member> members{};
  bool is_users = false;
  bool is_abstract = false;
  /// The symbol of each virtual function, in the order of the table. Empty for a pure one.
  std::vector<std::string> virtuals{};
  std::vector<std::string> primary_bases{};  ///< Those that share its table, at any depth.
};

struct Signature {
  enum class Role : std::uint8_t { Function, Constructor, CopyOrMove, Destructor, Method };
  struct Parameter {
    std::string name;
    std::string type;
  };

  std::string name{};  ///< Without its scope.
  Role role = Role::Function;
  std::vector<Parameter> parameters{};  ///< `this` comes first.
  std::string result{};
  bool is_public = true;  ///< Code in other files may call it.
  bool is_inline = false;
  bool is_in_main_file = false;
};

}  // namespace vramfit
