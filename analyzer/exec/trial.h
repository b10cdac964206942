#pragma once

// A trial calls a library's functions as a user might, in search of faults. Unlike the execution of
// an entry it bounds nothing: code that is not seen is taken to touch only what it is given.

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/footprint/footprint.h"
#include "analyzer/program/shape.h"

namespace llvm {
class Function;
}

namespace vramfit {

/// An object that outlives a call, and how a function gets at it.
struct Subject {
  enum class Kind : std::uint8_t { Variables, Argument, BehindArgument, Result };
  Kind kind = Kind::Variables;
  unsigned argument = 0;  ///< In the IR.
  std::string type{};

  bool operator==(const Subject&) const = default;
};

/// A function that the user's code defines.
struct LibraryFunction {
  const llvm::Function* source = nullptr;
  std::string name;  ///< As `ExecutionRequest::entry` takes it.
  Signature signature;
  Location where{};
  std::vector<Subject> subjects{};  ///< The structs and classes that it takes or returns.
  bool takes_gpu_memory = false;
  bool uses_gpu = false;
  bool calls_unseen_code = false;  ///< Or takes GPU memory.
  bool is_called = false;          ///< By any code of the program.

  [[nodiscard]] bool is_main() const { return name == "main"; }
};

/// All the calls of one trial have the same subject.
struct TrialCall {
  const llvm::Function* function = nullptr;
  Subject subject{};
  bool ends_subject = false;
};

/// A place in a subject that holds GPU memory.
struct HeldAt {
  Subject subject{};
  /// The members on the way, as in `/Plan::grid/Buffer::data`. Elements and bases add nothing.
  std::string members{};
  const Shape::Member* member = nullptr;  ///< The last of them.
  /// No other function is meant to release it: it lies in a container, or in a local `static`.
  bool has_owner = false;
  AllocationId allocation = 0;  ///< Unless it is the caller's.
  unsigned call = 0;
};

/// A call that was not followed, with the integers that it was given.
struct UnseenCall {
  struct Number {
    Expr value;
    bool is_wide = false;  ///< As a `size_t` is.
  };
  SiteId site = 0;
  std::vector<Number> numbers{};
};

struct TrialNotes {
  std::vector<UnseenCall> unseen{};
  std::vector<HeldAt> kept{};      ///< What the calls left in their subjects.
  std::vector<HeldAt> released{};  ///< What they released of the caller's.
  bool works = false;              ///< They launched a kernel or computed with a library.
  bool releases = false;           ///< They called a function that releases GPU memory.
};

}  // namespace vramfit
