#include "analyzer/frontend/link.h"

#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>

#include "analyzer/frontend/device_link.h"
#include "analyzer/frontend/kernels/opencl_reader.h"
#include "analyzer/frontend/offload/region_survey.h"
#include "analyzer/program/notes.h"
#include "analyzer/program/program_parts.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

/// Without a handler, LLVM prints its errors and exits.
struct ErrorKeeper : llvm::DiagnosticHandler {
  std::string message;

  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    if (info.getSeverity() == llvm::DS_Error) {
      llvm::raw_string_ostream stream(message);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      info.print(printer);
    }
    return true;
  }
};

class ProgramLinker {
 public:
  explicit ProgramLinker(llvm::LLVMContext& context) : context_(context) {
    auto keeper = std::make_unique<ErrorKeeper>();
    errors_ = keeper.get();
    context.setDiagnosticHandler(std::move(keeper));
  }

  /// A linker takes time to start that grows with its module, so one serves for all the parts.
  struct Whole {
    std::unique_ptr<llvm::Module> module;
    std::optional<llvm::Linker> linker;
  };

  Whole link_files(std::span<const CompiledFile> files, DeviceLinker& device) {
    Whole host;
    for (const CompiledFile& file : files) {
      auto module = read(file.bitcode, file.path);
      claim_definitions(*module, file.path);
      device.add(file, *module);
      add(host, std::move(module));
    }
    return host;
  }

  void link_libraries(Whole& host, std::span<const std::string_view> libraries) {
    // Joined first, so that one may need another.
    Whole all;
    for (const std::string_view library : libraries) {
      add(all, read(library, "a built-in library", /*is_lazy=*/libraries.size() == 1));
    }
    if (!all.module) return;
    for (llvm::Function& function : *all.module) {
      const llvm::Function* known = host.module->getFunction(function.getName());
      if (!known || Program::is_standard(*known)) function.addFnAttr(notes::standard_attribute);
      function.addFnAttr(notes::library_attribute);
    }
    all.linker.reset();
    add(host, std::move(all.module), llvm::Linker::LinkOnlyNeeded);
  }

 private:
  /// Of a lazy module, the linker reads only the functions that it takes.
  std::unique_ptr<llvm::Module> read(std::string_view bitcode, const std::string& name,
                                     bool is_lazy = false) {
    const llvm::MemoryBufferRef buffer(bitcode, name);
    auto module = is_lazy ? llvm::getLazyBitcodeModule(buffer, context_)
                          : llvm::parseBitcodeFile(buffer, context_);
    if (!module) {
      throw InputError(fmt::format("cannot load {}: {}", name, toString(module.takeError())));
    }
    return std::move(*module);
  }

  void claim_definitions(const llvm::Module& module, const std::string& path) {
    for (const llvm::GlobalValue& value : module.global_values()) {
      if (value.isDeclaration() || !value.hasExternalLinkage()) continue;
      const auto [owner, is_new] = owners_.try_emplace(value.getName(), path);
      if (is_new) continue;
      throw InputError(
          fmt::format("`{}` is defined in both '{}' and '{}': give the files of one program",
                      llvm::demangle(value.getName()), owner->second, path));
    }
  }

  void add(Whole& whole, std::unique_ptr<llvm::Module> part, unsigned flags = llvm::Linker::None) {
    if (!whole.module) {
      whole.module = std::move(part);
      return;
    }
    if (!whole.linker) whole.linker.emplace(*whole.module);
    if (whole.linker->linkInModule(std::move(part), flags))
      throw InputError("cannot link the files: " + errors_->message);
  }

  llvm::LLVMContext& context_;
  const ErrorKeeper* errors_;
  llvm::StringMap<std::string> owners_;
};

/// Clang makes one constructor an alias of another; the executor need not know.
void resolve_aliases(llvm::Module& module) {
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
}

/// Makes the placeholder a table that leads to each variable it stands for.
void define_globals_placeholder(llvm::Module& module) {
  llvm::GlobalVariable* placeholder = module.getNamedGlobal(notes::globals_placeholder);
  if (!placeholder) return;
  std::vector<llvm::Constant*> variables;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.hasAttribute(notes::user_attribute) && !variable.isConstant()) {
      variables.push_back(&variable);
    }
  }
  auto* type = llvm::ArrayType::get(placeholder->getType(), variables.size());
  placeholder->replaceInitializer(llvm::ConstantArray::get(type, variables));
}

}  // namespace

Program link(std::span<const CompiledFile> files, std::span<const std::string_view> libraries,
             std::span<const Omission> lost_files, std::vector<std::string> assumptions,
             bool relocatable, const KernelTools& tools) {
  auto parts = std::make_unique<Program::Parts>();
  parts->assumptions = std::move(assumptions);
  parts->read_opencl = OpenClReader();
  ProgramLinker linker(parts->context);
  DeviceLinker device(*parts, relocatable);
  ProgramLinker::Whole host = linker.link_files(files, device);
  device.finish(tools);
  offload::survey_regions(*host.module);
  // The names of parameters and members in the user's files name the inputs of an entry.
  parts->context.setDiscardValueNames(true);
  linker.link_libraries(host, libraries);
  host.linker.reset();
  parts->host = std::move(host.module);
  resolve_aliases(*parts->host);
  define_globals_placeholder(*parts->host);
  notes::read_tables(*parts);
  parts->omissions.insert(parts->omissions.begin(), lost_files.begin(), lost_files.end());
  return Program(std::move(parts));
}

}  // namespace vramfit
