#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/expr/range.h"
#include "analyzer/footprint/site.h"
#include "analyzer/support/bytes.h"

namespace llvm {
class Function;
}

namespace vramfit {

/// What each thread has without asking.
inline constexpr Integer default_stack_bytes = 1024;

// The front end puts calls of these into device code, so that a model sees what they stand for.

/// `void (i64 frame_key)`, at the start of a function that may lie on an open stack.
inline constexpr std::string_view enter_frame_function = "__vramfit_enter_frame";
/// `void (i64 bytes)`, before an `alloca` whose size is not constant.
inline constexpr std::string_view grow_frame_function = "__vramfit_grow_frame";
/// `void ()`, before that function returns.
inline constexpr std::string_view leave_frame_function = "__vramfit_leave_frame";
/// `void (i32 0)`, for `exit` and `trap` in assembly.
inline constexpr std::string_view end_thread_function = "__vramfit_end_thread";
/// The same, where they have a predicate or a label.
inline constexpr std::string_view may_end_thread_function = "__vramfit_may_end_thread";

/// What makes the driver load device code of its own.
struct ModuleFeatures {
  bool prints = false;
  bool asserts = false;
  bool uses_heap = false;
  bool calls_runtime = false;  ///< Any function of the device runtime.
  bool launches = false;

  void include(ModuleFeatures other) {
    *this = {prints || other.prints, asserts || other.asserts, uses_heap || other.uses_heap,
             calls_runtime || other.calls_runtime, launches || other.launches};
  }
  friend bool operator==(ModuleFeatures, ModuleFeatures) = default;
};

/// Bounds of the bytes that nvcc gives a kernel.
struct KernelSizes {
  Range shared = Range::of(0);  ///< Static shared memory.
  Range frame = Range::of(0);   ///< The stack that the driver makes room for at a launch.
  /// Recursion or `alloca` takes more than `frame`, and the driver makes no room for that.
  bool has_open_stack = false;
  /// Of an open stack, the frame of each function that has one, by its `frame_key`.
  std::map<std::uint64_t, Range> frames;
};

/// What holds for every launch of a kernel, through all the device functions that it may call.
/// Its use of the heap and its missing code include those of its children.
struct Kernel {
  std::string name;
  /// In the device module. Null for a library's kernel, and for one that did not compile.
  llvm::Function* body = nullptr;
  /// Completes "depends on ...", where some of its code is not known.
  std::string missing_code;
  /// Compiles its file's device code, and fills in the rest of this. Null once that is done.
  std::shared_ptr<const std::function<void()>> load;
  Location where;
  bool uses_heap = false;
  bool takes_blocks = false;  ///< It may do more with the heap than free.
  Location heap_call;
  ModuleFeatures module;  ///< Of all the kernels that are loaded with it.
  /// Those that it may launch, directly or not.
  std::vector<const Kernel*> children;
  Integer child_dynamic_shared = 0;  ///< The most that any of these launches asks for.
  /// Code for one architecture alone, such as `sm_90a`, may have more than 48 KiB statically.
  bool is_architecture_specific = false;
  Location largest_local;  ///< Where that variable is first used.
  Location open_stack_at;  ///< A recursive call or an `alloca`.

  /// The most that its machine code takes. This is for one that was not compiled, as Thrust's.
  Integer code_bytes = 128 * kib;

  KernelSizes rough;  ///< From the code as it is written.
  /// Gives closer bounds, and takes time. Empty where `rough` is all that is known.
  std::function<std::optional<KernelSizes>()> compile;
  mutable std::optional<KernelSizes> compiled;

  /// The closest bounds. The first call compiles the kernel.
  [[nodiscard]] const KernelSizes& sizes() const;
  /// The same, but `rough` where that stays within the default stack.
  [[nodiscard]] const KernelSizes& stack_sizes() const;
  /// The stack that the driver makes room for, for it and its children.
  [[nodiscard]] Range deepest_frame() const;
  /// Whether it or a child has an open stack.
  [[nodiscard]] bool may_overflow() const;
  /// Whether a launch may take memory beyond what its module takes, or pass a limit.
  [[nodiscard]] bool takes_memory() const;
};

}  // namespace vramfit
