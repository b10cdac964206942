#include "analyzer/frontend/device_link.h"

#include <fmt/core.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "analyzer/frontend/kernels/instrument.h"
#include "analyzer/frontend/kernels/kernel_compiler.h"
#include "analyzer/program/kernel_survey.h"
#include "analyzer/program/notes.h"
#include "analyzer/program/program_parts.h"

namespace vramfit {
namespace {

using notes::stub_prefix;

constexpr llvm::StringLiteral decimal_digits = "0123456789";

/// A stub's symbol is its kernel's with a prefix on the name, whose length is mangled before it.
std::optional<std::string> kernel_symbol(llvm::StringRef stub) {
  if (stub.consume_front(stub_prefix)) return stub.str();
  const auto [before, after] = stub.split(stub_prefix);
  if (after.empty()) return std::nullopt;
  // The name of a namespace may end in digits too, so the shortest length that can be one is taken.
  const size_t digits = before.size() - before.rtrim(decimal_digits).size();
  for (size_t count = 2; count <= digits; ++count) {
    size_t length = 0;
    if (before.take_back(count).getAsInteger(10, length) || length <= stub_prefix.size()) continue;
    return before.drop_back(count).str() + std::to_string(length - stub_prefix.size()) +
           after.str();
  }
  return std::nullopt;
}

/// The linker renames what is private to a file, so that is known by its file too.
std::string key_of(const std::string& symbol, const llvm::Function& stub, const std::string& path) {
  return stub.hasLocalLinkage() ? symbol + " in " + path : symbol;
}

/// In relocatable code, Clang exports a kernel that is private to its file under another symbol.
void restore_private_symbol(llvm::Function& function) {
  const auto [symbol, file_hash] = function.getName().rsplit("__intern__");
  if (file_hash.empty() || function.getCallingConv() != llvm::CallingConv::PTX_Kernel) return;
  function.setName(symbol.str());
  if (!function.isDeclaration()) function.setLinkage(llvm::GlobalValue::InternalLinkage);
}

/// The prelude spells `__maxnreg__` as an annotation, which Clang puts in a table.
void apply_register_limits(llvm::Module& module) {
  llvm::GlobalVariable* table = module.getNamedGlobal("llvm.global.annotations");
  if (!table) return;
  for (const llvm::Value* entry : table->getInitializer()->operand_values()) {
    const auto field = [&](unsigned index) {
      return cast<llvm::User>(entry)->getOperand(index)->stripPointerCasts();
    };
    auto* function = dyn_cast<llvm::Function>(field(0));
    const auto* arguments = dyn_cast<llvm::GlobalVariable>(field(4));
    llvm::StringRef name;
    if (!function || !arguments || !llvm::getConstantStringInfo(field(1), name) ||
        name != "vramfit.maxnreg")
      continue;
    const llvm::APInt& count =
        arguments->getInitializer()->getAggregateElement(0U)->getUniqueInteger();
    function->addFnAttr("nvvm.maxnreg", std::to_string(count.getZExtValue()));
  }
  table->eraseFromParent();
  // What is left of the table would pass for taking their addresses.
  for (const llvm::Function& function : module) function.removeDeadConstantUsers();
}

/// Empty where the function was not dropped. `name` may have a scope.
std::string error_of(const std::string& name, std::span<const notes::DeviceError> errors) {
  const auto found = llvm::find_if(errors, [&](const notes::DeviceError& each) {
    return name == each.function || name.ends_with("::" + each.function);
  });
  return found == errors.end() ? "" : found->error;
}

}  // namespace

void DeviceLinker::add(const CompiledFile& file, llvm::Module& host) {
  has_main_ = has_main_ || host.getFunction("main");
  Stubs stubs;
  for (llvm::Function& stub : host) {
    const std::optional<std::string> symbol = kernel_symbol(stub.getName());
    if (!symbol || stub.isDeclaration()) continue;
    const std::string key = key_of(*symbol, stub, file.path);
    stub.addFnAttr(notes::kernel_attribute, key);
    stubs[*symbol] = {key, notes::is_users(stub)};
    parts_.kernels[key].name = stub.getFnAttribute(notes::name_attribute).getValueAsString();
  }
  if (file.compile_device) {
    deferred_.emplace_back(&file, std::move(stubs));
  } else {
    add_kernels(file, stubs);
  }
}

void DeviceLinker::add_kernels(const CompiledFile& file, const Stubs& stubs) {
  for (const auto& [key, is_own] : llvm::make_second_range(stubs)) {
    modules_[relocatable_ ? "" : file.path].insert(key);
    if (!is_own && (file.device_pass != DevicePass::Whole || file.device.succeeded)) continue;
    Kernel& kernel = parts_.kernels[key];
    kernel.missing_code = fmt::format(
        "the device code of {}, which did not compile{}",
        is_own ? "`" + kernel.name + "`" : "a library's kernel",
        file.device.succeeded || file.device.text.empty() ? "" : " (" + file.device.text + ")");
  }
  if (file.device.succeeded) add_device_code(file, stubs);
}

void DeviceLinker::defer(const CompiledFile& file, const Stubs& stubs, const KernelTools& tools) {
  const auto load = std::make_shared<const std::function<void()>>(
      [&parts = parts_, has_main = has_main_, stubs, tools, compile = file.compile_device,
       waiting = CompiledFile{file.path, "", file.device_pass, {}, file.build}] {
        CompiledFile compiled = waiting;
        compiled.device = compile();
        for (const Stub& stub : llvm::make_second_range(stubs)) {
          Kernel& kernel = parts.kernels[stub.key];
          if (std::exchange(kernel.load, nullptr)) kernel.missing_code.clear();
        }
        parts.context.setDiscardValueNames(false);
        DeviceLinker linker(parts, /*relocatable=*/false);
        linker.has_main_ = has_main;
        linker.add_kernels(compiled, stubs);
        linker.finish(tools);
        parts.context.setDiscardValueNames(true);
      });
  for (const Stub& stub : llvm::make_second_range(stubs)) {
    Kernel& kernel = parts_.kernels[stub.key];
    kernel.load = load;
    kernel.missing_code = fmt::format("the device code of {}, which was not compiled", file.path);
  }
}

// Where this fails, the kernels stay marked as missing.
void DeviceLinker::add_device_code(const CompiledFile& file, const Stubs& stubs) {
  auto read =
      llvm::parseBitcodeFile(llvm::MemoryBufferRef(file.device.text, file.path), parts_.context);
  if (!read) return llvm::consumeError(read.takeError());
  std::unique_ptr<llvm::Module> module = std::move(*read);
  apply_register_limits(*module);
  const std::vector<notes::DeviceError> errors = notes::device_errors_of(*module);
  for (const Stub& stub : llvm::make_second_range(stubs)) {
    Kernel& kernel = parts_.kernels[stub.key];
    if (kernel.missing_code.empty() || errors.empty()) continue;
    const std::string error = error_of(kernel.name, errors);
    kernel.missing_code += " (" + (error.empty() ? errors.front().error : error) + ")";
  }
  for (llvm::Function& function : *module) {
    if (function.isDeclaration() && !errors.empty())
      function.addFnAttr(notes::error_attribute, error_of(plain_name(function), errors));
    restore_private_symbol(function);
    if (function.isDeclaration()) imported_.insert(function.getName().str());
    const auto stub = stubs.find(function.getName().str());
    if (function.isDeclaration() || (stub == stubs.end() && !function.hasKernelCallingConv()))
      continue;
    // One that only kernels launch may have no stub.
    const std::string own_key = stub != stubs.end()
                                    ? stub->second.key
                                    : key_of(function.getName().str(), function, file.path);
    function.addFnAttr(notes::kernel_attribute, own_key);
    builds_[own_key] = file.build;
    // The linker would leave out one that is private and that no device code names.
    llvm::appendToCompilerUsed(*module, {&function});
  }
  if (!device_) {
    device_ = std::move(module);
    return;
  }
  // Files that are not linked on the device may each define one name.
  for (llvm::GlobalValue& value : module->global_values()) {
    const llvm::GlobalValue* other = device_->getNamedValue(value.getName());
    if (value.hasExternalLinkage() && !value.isDeclaration() && other && !other->isDeclaration())
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
    // For this target the linker would add its number without a dot, which spoils the symbol.
    if (other && value.hasLocalLinkage())
      value.setName(fmt::format("{}.{}", value.getName().str(), parts_.kernels.size()));
  }
  if (!linker_) linker_.emplace(*device_);
  std::ignore = linker_->linkInModule(std::move(module));
}

void DeviceLinker::share_module_costs() {
  for (const auto& [path, keys] : modules_) {
    ModuleFeatures features;
    for (const std::string& key : keys) features.include(parts_.kernels[key].module);
    for (const std::string& key : keys) parts_.kernels[key].module = features;
  }
}

void DeviceLinker::describe_kernels(DeviceGraph& graph, const KernelTools& tools) {
  KernelSurvey survey(graph);
  const auto compiler = std::make_shared<KernelCompiler>(tools);
  // With its inputs open, a library launches every instance of its templates.
  constexpr long most_in_library = 12;
  const auto left =
      std::make_shared<long>(has_main_ ? std::numeric_limits<long>::max() : most_in_library);
  llvm::MapVector<const llvm::Function*, Kernel*> described;
  DeviceGraph::Functions compilable;
  for (llvm::Function& function : *device_) {
    const std::string key =
        function.getFnAttribute(notes::kernel_attribute).getValueAsString().str();
    if (key.empty()) continue;
    const DeviceBuild build = builds_[key].value_or(DeviceBuild{});
    Kernel& kernel = parts_.kernels[key];
    kernel = survey.describe(
        function, build.is_optimised ? register_bytes(function, build.most_registers) : 0);
    described[&function] = &kernel;
    if (!builds_[key]) continue;
    kernel.is_architecture_specific = build.is_specific;
    KernelSizes& rough = kernel.rough;
    rough.shared.low = rough.frame.low = 0;
    if (rough.shared.high == 0 && rough.frame.high <= default_stack_bytes && !rough.has_open_stack)
      continue;
    compilable.insert_range(graph.reached(function));
    kernel.compile = [compiler, build, left, symbol = function.getName().str()] {
      return (*left)-- > 0 ? compiler->sizes_of(symbol, build) : std::nullopt;
    };
  }
  compiler->keep(*device_, compilable);
  for (const auto& [function, kernel] : described) {
    for (const llvm::Function* child :
         graph.children(graph.reached(*function, /*through_launches=*/true))) {
      if (const Kernel* known = described.lookup(child)) kernel->children.push_back(known);
    }
  }
}

void DeviceLinker::finish_device_code(const KernelTools& tools) {
  linker_.reset();
  for (llvm::GlobalAlias& alias : device_->aliases()) alias.replaceAllUsesWith(alias.getAliasee());
  // nvcc compiles each file before it links them.
  for (const std::string& symbol : imported_) {
    llvm::Function* function = device_->getFunction(symbol);
    if (function && !function->isDeclaration() &&
        !function->hasFnAttribute(llvm::Attribute::AlwaysInline))
      function->addFnAttr(llvm::Attribute::NoInline);
  }
  DeviceGraph graph;
  describe_kernels(graph, tools);
  share_module_costs();
  DeviceGraph::Functions on_open_stacks;
  for (const auto& [key, kernel] : parts_.kernels) {
    if (kernel.rough.has_open_stack && kernel.body->getParent() == device_.get())
      on_open_stacks.insert_range(graph.reached(*kernel.body));
  }
  instrument(*device_, on_open_stacks);
  parts_.devices.push_back(std::move(device_));
}

void DeviceLinker::finish(const KernelTools& tools) {
  if (device_) finish_device_code(tools);
  for (const auto& [file, stubs] : deferred_) defer(*file, stubs, tools);
  parts_.code_bytes = 0;
  for (const Kernel& kernel : llvm::make_second_range(parts_.kernels))
    parts_.code_bytes += kernel.load ? 0 : kernel.code_bytes;
}

}  // namespace vramfit
