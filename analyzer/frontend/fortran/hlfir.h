#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Reads the HLFIR that Flang prints: one operation on each line, with its location at the end.
// Flang's own libraries could, but vramfit must build and run where they are not installed.
namespace vramfit::fortran {

using llvm::StringRef;

/// Its parts point into the text.
struct Operation {
  StringRef line;
  size_t indent = 0;
  StringRef result;  ///< `%5`, for `%5:2` too.
  StringRef name;
  StringRef body;      ///< What follows the name, without the location.
  StringRef location;  ///< `loc(...)`. An operation with a region has it where that ends.

  explicit Operation(StringRef text);
  /// Every `%value` in the body.
  [[nodiscard]] std::vector<StringRef> operands() const;
  /// The first `@symbol`.
  [[nodiscard]] StringRef symbol() const;
  /// What stands between `start` and the next `end`. Empty without `start`.
  [[nodiscard]] StringRef between(StringRef start, char end) const;
  /// The type of the first result, where it follows an arrow.
  [[nodiscard]] StringRef result_type() const;
  [[nodiscard]] bool opens_region() const { return line.ends_with("{"); }
};

std::vector<StringRef> values_in(StringRef text);
/// The first `separator` outside all brackets.
size_t find_outside(StringRef text, StringRef separator);
/// At the commas outside all brackets.
std::vector<StringRef> split_list(StringRef text);
/// The type that `text` starts with.
StringRef leading_type(StringRef text);
/// `T`, if `type` is `wrapper<T>`. Otherwise empty.
StringRef inside(StringRef type, StringRef wrapper);
bool holds_descriptor(StringRef type);
/// Without the padding of records. Empty where an extent or a length is not constant.
std::optional<std::uint64_t> bytes_of(StringRef type);
/// The same, where each extent that is not constant counts as one.
std::optional<std::uint64_t> fixed_bytes_of(StringRef type);

/// `u` for `_QMgridFstepEu`. Empty for what the compiler made.
std::string source_name(StringRef symbol);

/// Follows values back to the Fortran that they come from.
class Definitions {
 public:
  /// `operation` must outlive the table. It hides any earlier one with that result.
  void add(const Operation& operation);
  [[nodiscard]] const Operation* of(StringRef value) const;
  /// `grid%u`. Empty where the value is no variable.
  [[nodiscard]] std::string variable(StringRef value) const;
  /// `2 * n + 1`. Empty where it is more than integer arithmetic.
  [[nodiscard]] std::string expression(StringRef value) const;
  /// The same, safe to stand in a product.
  [[nodiscard]] std::string factor(StringRef value) const;
  /// The load of the allocatable or pointer that a descriptor was made from, or null.
  [[nodiscard]] const Operation* descriptor_load(StringRef value) const;

 private:
  llvm::StringMap<const Operation*> operations_;
};

}  // namespace vramfit::fortran
