#include "analyzer/program/kernel_survey.h"

#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

#include "analyzer/program/device_graph.h"
#include "analyzer/program/name_part.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

/// A smaller variable without an array in it is taken to be split into registers.
constexpr Integer least_counted_local = 128;
/// For arguments, alignment, and the slow paths of mathematical functions.
constexpr Integer frame_margin = 256;
/// The optimiser keeps values that no variable names. Allow a byte for so many instructions.
constexpr Integer instructions_for_a_byte = 8;
/// Unrolling cannot move an array of this size into registers.
constexpr Integer surely_in_memory = 4096;

Location device_location_of(const llvm::Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc().get();
  if (!place) return {};
  return {notes::tidy_path(place->getFilename()), place->getLine(), place->getColumn()};
}

/// The first use that keeps a variable in memory: an index that is computed, or a call.
const llvm::Instruction* first_indexed_use(const llvm::Value& address) {
  const llvm::Instruction* first = nullptr;
  for (const llvm::User* user : address.users()) {
    const auto* use = cast<llvm::Instruction>(user);
    const auto* element = dyn_cast<llvm::GetElementPtrInst>(use);
    const auto* store = dyn_cast<llvm::StoreInst>(use);
    if (element ? element->hasAllConstantIndices() : isa<llvm::CastInst>(use)) {
      use = first_indexed_use(*use);
    } else if (isa<llvm::LoadInst, llvm::IntrinsicInst>(use) ||
               (store && store->getValueOperand() != &address)) {
      use = nullptr;
    }
    if (use && (!first || device_location_of(*use) < device_location_of(*first))) first = use;
  }
  return first;
}

bool holds_array(const llvm::Type* type) {
  return type->isArrayTy() || llvm::any_of(type->subtypes(), holds_array);
}

bool frees_heap_memory(llvm::StringRef symbol) {
  return llvm::is_contained({"free", "cudaFree", "__cudaCDP2Free"}, symbol);
}

bool takes_heap_memory(llvm::StringRef symbol) {
  return llvm::is_contained(
      {"malloc", "__nv_aligned_device_malloc", "cudaMalloc", "__cudaCDP2Malloc"}, symbol);
}

/// The most dynamic shared memory that `function` asks for, in a launch of any kernel it names.
Integer dynamic_shared_in(const llvm::Function& function) {
  constexpr unsigned size_argument = 4;
  Integer most = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = dyn_cast<llvm::CallBase>(&instruction);
    for (const llvm::Use& operand : call ? call->args() : instruction.operands()) {
      const auto* kernel = dyn_cast<llvm::Function>(operand.get());
      if (!kernel || !kernel->hasKernelCallingConv()) continue;
      const bool is_launch = call && call->arg_size() > size_argument &&
                             call->getCalledOperand()->getName().contains("LaunchDevice");
      const auto* bytes =
          is_launch ? dyn_cast<llvm::ConstantInt>(call->getArgOperand(size_argument)) : nullptr;
      most = std::max(most, bytes ? Integer{bytes->getZExtValue()} : unbounded);
    }
  }
  return most;
}

/// What the compiler or the driver defines, and which takes no memory of its own.
bool is_built_in(llvm::StringRef symbol) {
  static const llvm::Regex pattern(
      "^((_Z[0-9]+)?__|llvm\\.|nvvm\\.|cudaCG|cudaGet|cudaLaunchDevice|cudaPeek|"
      "cudaGraphSetConditional|(vprintf|"
      "memcpy|memset)$)");
  return pattern.match(symbol) && symbol != llvm::StringRef(dropped_code_function);
}

/// Operators `new` and `delete` are in a header, so their callers are the place to show.
Location heap_call_in(const llvm::Function& function) {
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = dyn_cast<llvm::CallBase>(&instruction);
    const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
    // Placement `new` takes a pointer as well, and no memory.
    if (!callee || callee->getName().ends_with("mPv")) continue;
    const llvm::StringRef symbol = callee->getName();
    if (symbol.ends_with_insensitive("malloc") || symbol.starts_with("_Znw") ||
        symbol.starts_with("_Zna"))
      return device_location_of(instruction);
  }
  return {};
}

/// What `dropped_code_function` is told in one of these functions: "code that did not compile (…)".
std::string dropped_code_in(llvm::ArrayRef<const llvm::Function*> functions,
                            const llvm::Function& mark) {
  llvm::StringRef what;
  for (const llvm::User* user : mark.users()) {
    const auto* call = dyn_cast<llvm::CallBase>(user);
    if (call && llvm::is_contained(functions, call->getFunction()))
      llvm::getConstantStringInfo(call->getArgOperand(0), what);
  }
  return what.drop_until([](char c) { return c == '('; }).str();
}

std::string without_definition(const llvm::Function& function) {
  const llvm::StringRef error = function.getFnAttribute(notes::error_attribute).getValueAsString();
  return fmt::format("the device function `{}`, which {}", plain_name(function),
                     error.empty() ? "has no definition" : "did not compile (" + error.str() + ")");
}

}  // namespace

std::string plain_name(const llvm::Function& function) {
  const std::string symbol = function.getName().split('.').first.str();
  if (function.hasFnAttribute(notes::name_attribute) && !symbol.starts_with("_Z"))
    return function.getFnAttribute(notes::name_attribute).getValueAsString().str();
  return name_part(symbol, &Demangler::getFunctionBaseName).value_or(symbol);
}

const KernelSurvey::Locals& KernelSurvey::locals(const llvm::Function& function) {
  const auto [entry, is_new] = locals_.try_emplace(&function);
  Locals& found = entry->second;
  if (!is_new) return found;
  const llvm::DataLayout& layout = function.getDataLayout();
  const auto add = [&](const llvm::Value& address, const llvm::Type* type, Integer bytes) {
    const llvm::Instruction* use =
        bytes >= least_counted_local || holds_array(type) ? first_indexed_use(address) : nullptr;
    if (!use) {
      found.others += bytes;
      return;
    }
    found.in_memory = found.in_memory + Range{bytes >= surely_in_memory ? bytes : 0, bytes};
    if (bytes > found.largest) found.largest_at = device_location_of(*use);
    found.largest = std::max(found.largest, bytes);
  };
  for (const llvm::Argument& parameter : function.args()) {
    if (llvm::Type* type = parameter.hasByValAttr() ? parameter.getParamByValType() : nullptr)
      add(parameter, type, layout.getTypeAllocSize(type).getFixedValue());
  }
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    ++found.instructions;
    if (const auto* load = dyn_cast<llvm::LoadInst>(&instruction);
        load && !load->getType()->isPointerTy() &&
        !isa<llvm::AllocaInst>(llvm::getUnderlyingObject(load->getPointerOperand())))
      found.loaded += layout.getTypeStoreSize(load->getType()).getFixedValue();
    const auto* local = dyn_cast<llvm::AllocaInst>(&instruction);
    if (const auto size = local ? local->getAllocationSize(layout) : std::nullopt)
      add(*local, local->getAllocatedType(), size->getFixedValue());
  }
  return found;
}

void KernelSurvey::add_sizes(Kernel& kernel, Integer registers) {
  const llvm::Function& body = *kernel.body;
  KernelSizes& sizes = kernel.rough;
  const DeviceGraph::Functions reached = graph_.reached(body);
  const DeviceGraph::Variables shared = graph_.shared(reached);
  sizes.shared = {shared_bytes(shared), padded_shared_bytes(shared)};
  if (const llvm::Instruction* open = graph_.open_stack_at(body)) {
    sizes.has_open_stack = true;
    kernel.open_stack_at = device_location_of(*open);
  }
  Integer instructions = 0;
  Integer loaded = 0;
  Integer largest = 0;
  for (const llvm::Function* function : reached) {
    const Locals& own = locals(*function);
    instructions += own.instructions;
    loaded += own.loaded;
    if (own.largest > largest) kernel.largest_local = own.largest_at;
    largest = std::max(largest, own.largest);
    if (sizes.has_open_stack && !function->isDeclaration())
      sizes.frames[frame_key(*function)] = {0, own.in_memory.high + own.others + frame_margin};
  }
  const auto deepest = [&](auto bytes_of) {
    return graph_.deepest(body, [&](const llvm::Function& each) { return bytes_of(locals(each)); });
  };
  // The optimiser keeps a value that is loaded twice.
  const Integer unnamed = std::max(instructions / instructions_for_a_byte, loaded / 2);
  const Integer values = deepest([](const Locals& own) { return own.others; }) + unnamed;
  const Integer spilled = std::max<Integer>(values - registers * 3 / 4, 0);
  sizes.frame = {
      deepest([](const Locals& own) { return own.in_memory.low; }),
      deepest([](const Locals& own) { return own.in_memory.high; }) + spilled + frame_margin};
}

Kernel KernelSurvey::describe(llvm::Function& body, Integer registers) {
  Kernel kernel;
  kernel.name = plain_name(body);
  kernel.body = &body;
  kernel.code_bytes = code_size_.bytes_of(body);
  if (const llvm::DISubprogram* source = body.getSubprogram()) {
    kernel.where = {notes::tidy_path(source->getFilename()), source->getLine(), 1};
  }
  const DeviceGraph::Functions reached = graph_.reached(body, /*through_launches=*/true);
  const bool names_kernels = !graph_.children(reached).empty();
  for (const llvm::Function* each : reached) {
    const llvm::Function& function = *each;
    if (names_kernels) {
      kernel.child_dynamic_shared =
          std::max(kernel.child_dynamic_shared, dynamic_shared_in(function));
    }
    if (kernel.heap_call.line == 0) kernel.heap_call = heap_call_in(function);
    if (!function.isDeclaration()) continue;
    const llvm::StringRef symbol = function.getName();
    kernel.module.prints |= symbol == "vprintf";
    kernel.module.asserts |= symbol == "__assertfail" || symbol == "__assert_fail";
    kernel.module.launches |= is_built_in(symbol) && symbol.contains("LaunchDevice");
    kernel.module.calls_runtime |= kernel.module.launches || symbol.starts_with("__cudaCDP2");
    if (takes_heap_memory(symbol) || frees_heap_memory(symbol)) {
      kernel.module.uses_heap = kernel.uses_heap = true;
      kernel.takes_blocks |= takes_heap_memory(symbol);
    } else if (symbol == llvm::StringRef(dropped_code_function)) {
      kernel.missing_code = fmt::format("code under `{}` that did not compile {}", kernel.name,
                                        dropped_code_in(reached.getArrayRef(), function));
    } else if (kernel.missing_code.empty() && !is_built_in(symbol) &&
               !function.hasFnAttribute(notes::host_attribute)) {
      kernel.missing_code = without_definition(function);
    }
  }
  add_sizes(kernel, registers);
  return kernel;
}

}  // namespace vramfit
