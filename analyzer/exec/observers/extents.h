#pragma once

#include <optional>
#include <vector>

#include "analyzer/exec/memory/object_table.h"

namespace vramfit {

/// Compares what one call of a model accesses with the sizes of its buffers, and records each
/// `Overrun`. Where sizes are formulas, it also looks at their units.
class Extents {
 public:
  /// `compares_formulas` is false where no rule will read the result.
  Extents(const ObjectTable& objects, Values& values, bool compares_formulas)
      : objects_(objects), values_(values), compares_formulas_(compares_formulas) {}

  /// `bytes` from `pointer`, in a buffer of `available` bytes.
  void check_access(const State& state, Value pointer, const Expr& bytes, const Expr& available);
  /// `arguments` points to the address of each of a kernel's.
  void check_launch(const State& state, Value arguments);

 private:
  struct Buffer {
    Value pointer;
    Expr bytes;                 ///< Without wraps.
    Integer element_bytes = 0;  ///< Zero unless it is a GPU allocation whose type is known.
    unsigned sizeofs = 0;

    /// Whether `length` can be a number of bytes that splits an element.
    [[nodiscard]] bool is_split_by(const Expr& length) const;
  };

  [[nodiscard]] Buffer buffer_at(Value pointer, const Expr& bytes) const;
  void check_units(const Buffer& buffer, const Expr& length);
  void record(Value pointer, const Expr& needed, const Expr& available, Overrun::Kind kind);

  const ObjectTable& objects_;
  Values& values_;
  bool compares_formulas_;
  std::optional<Buffer> other_side_;  ///< Of a copy.
};

}  // namespace vramfit
