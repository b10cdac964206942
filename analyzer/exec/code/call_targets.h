#pragma once

#include <compare>
#include <cstdint>

namespace llvm {
class CallBase;
class Function;
class FunctionType;
}  // namespace llvm

namespace vramfit {

/// What the code of a call through a pointer says about its target.
struct CallPattern {
  enum class Source : std::uint8_t {
    Any,
    Address,  ///< One that the program took, which is never that of a virtual function.
    Table,    ///< A vtable, or the program's own array of functions.
    Vtable,
  };

  const llvm::FunctionType* type = nullptr;
  Source source = Source::Any;
  std::int64_t slot = 0;  ///< In the table.
  bool may_launch = true;
  /// A virtual function is of a class of the C++ library, or of one that extends such a class.
  bool needs_library_class = false;

  static CallPattern of(const llvm::CallBase& call);
  [[nodiscard]] bool admits(const llvm::Function& function) const;

  friend auto operator<=>(const CallPattern&, const CallPattern&) = default;
};

}  // namespace vramfit
