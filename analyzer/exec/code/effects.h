#pragma once

// What a host function may do to the memory that its caller knows, for a call that is skipped.
// Beyond this it may write whatever has escaped.

#include <llvm/IR/Value.h>

#include <climits>
#include <map>
#include <vector>

#include "analyzer/expr/range.h"

namespace vramfit {

class Image;
struct Function;

/// Where a pointer may lead, in terms of the function's parameters and the program's variables.
struct Pointee {
  /// An `Argument` or a `GlobalVariable`. Within a function also an `alloca`, or null for what is
  /// new or has escaped.
  const llvm::Value* root = nullptr;
  /// Whether it is anywhere beyond the pointers that lie at `offsets`, and not there itself.
  bool is_beyond = false;
  Range offsets{};  ///< From where the root points.
};

struct Effects {
  std::vector<Pointee> written;  ///< None is beyond: those count as escaping.
  /// Stored in memory, or handed to code that is not seen.
  std::vector<Pointee> escaping;
  /// What it gives back: under a parameter's number what it stores where that points, and its
  /// result under `returned`. That need not escape from a caller that only keeps it in a local.
  std::map<unsigned, std::vector<Pointee>> results;

  static constexpr unsigned returned = UINT_MAX;
};

/// Of a function that has a body.
const Effects& effects_of(Image& image, Function& function);

}  // namespace vramfit
