#include "analyzer/frontend/fortran/device_survey.h"

#include <llvm/ADT/STLExtras.h>

namespace vramfit::fortran {
namespace {

/// Automatic arrays, and temporaries whose size is not constant, come from the device heap.
bool takes_from_heap(const Operation& operation) {
  if (operation.name == "fir.alloca" || operation.name == "cuf.alloc")
    return leading_type(operation.body).starts_with("!fir.array<") && !operation.operands().empty();
  if (operation.name == "hlfir.associate") return operation.body.contains(": (!hlfir.expr<?");
  if (operation.name == "hlfir.assign") return operation.body.contains(" realloc ");
  if (operation.name == "fir.call") return operation.symbol().contains("Allocate");
  return operation.name == "fir.allocmem" || operation.name == "cuf.allocate";
}

/// Flang's and NVIDIA's own device functions are bound to names that start with two underscores.
bool is_built_in(StringRef symbol) {
  return llvm::any_of(
      std::array{"__", "llvm.", "_Fortran", "_QMcudadevice", "_QMcooperative_groups"},
      [&](StringRef start) { return symbol.starts_with(start); });
}

}  // namespace

void survey_device_code(std::span<const Operation> body,
                        llvm::function_ref<Location(const Operation&)> locate,
                        DeviceFunction& function) {
  for (const Operation& operation : body) {
    const StringRef type = leading_type(operation.body);
    if (takes_from_heap(operation)) {
      if (function.heap_use.line == 0) function.heap_use = locate(operation);
    } else if (operation.name == "cuf.shared_memory") {
      // One with open extents has its size from the launch.
      function.shared_bytes += bytes_of(type).value_or(0);
    } else if (operation.name == "fir.alloca" || operation.name == "cuf.alloc") {
      if (const auto bytes = bytes_of(type); bytes && type.starts_with("!"))
        function.local_arrays.emplace_back(*bytes, locate(operation));
    } else if (operation.name == "fir.call" || operation.name == "cuf.kernel_launch") {
      const StringRef callee = operation.body.starts_with("@") ? operation.symbol() : "";
      function.prints |= callee.starts_with("_FortranAio");
      if (!is_built_in(callee))
        function.callees.insert(callee.empty() ? "a procedure pointer" : callee.str());
    }
  }
}

}  // namespace vramfit::fortran
