#include "analyzer/frontend/annotate/annotate.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueSymbolTable.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <set>

#include "analyzer/frontend/annotate/device_pass_choice.h"
#include "analyzer/frontend/annotate/exports.h"
#include "analyzer/frontend/annotate/replaced_operators.h"
#include "analyzer/frontend/annotate/shapes.h"
#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/command/system_headers.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

using llvm::StringRef;

/// Other libraries install beside the C library, so its headers are known by name.
bool is_standard_header(StringRef path) {
  static const llvm::Regex c_library(
      "/include/([a-z0-9_]+-linux-[a-z]+/)?((bits|sys|gnu|arpa|net|netinet)/.*|("
      "aio|alloca|argp|assert|byteswap|complex|ctype|dirent|dlfcn|endian|err|errno|error|execinfo|"
      "fcntl|fenv|fnmatch|ftw|getopt|glob|grp|iconv|ifaddrs|inttypes|langinfo|libgen|libintl|"
      "locale|malloc|math|memory|mntent|monetary|mqueue|netdb|nl_types|poll|pthread|pwd|regex|"
      "sched|search|semaphore|setjmp|signal|spawn|stdio|stdio_ext|stdlib|string|strings|syslog|"
      "termios|threads|time|uchar|ucontext|ulimit|unistd|utime|utmp|utmpx|wchar|wctype|wordexp"
      ")\\.h)$");
  if (path.starts_with(clang_headers())) return !path.contains("__clang_cuda_runtime");
  return path.contains("/c++/") || c_library.match(path);
}

/// What Clang calls on its own has no declaration: the C++ and OpenMP runtimes, and built-ins.
bool is_compiler_support(StringRef symbol) {
  static const llvm::Regex in_std("^_Z(T[hv][0-9n_]+)?N?S[tdio]");
  if (symbol.starts_with("_Z")) return in_std.match(symbol);
  return !symbol.ltrim('_').starts_with("cuda") && !symbol.starts_with("__tgt_");
}

StringRef outermost_namespace(const clang::Decl& decl) {
  StringRef outermost;
  for (const clang::DeclContext* scope = decl.getDeclContext(); scope; scope = scope->getParent()) {
    if (const auto* space = dyn_cast<clang::NamespaceDecl>(scope)) outermost = space->getName();
  }
  return outermost;
}

/// Libraries that projects often copy in, where they are not system headers.
bool is_in_library_namespace(const clang::Decl& decl) {
  return llvm::is_contained({"thrust", "cub"}, outermost_namespace(decl));
}

/// For each parameter that the ABI passes as a pointer, whether it points to const.
std::vector<bool> const_pointers(const clang::FunctionDecl& function) {
  std::vector<bool> result;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  if (method && method->isImplicitObjectMemberFunction()) {
    result.push_back(method->isConst() && !method->getParent()->hasMutableFields());
  }
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    const clang::QualType type = parameter->getType();
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (type->isPointerType() || type->isReferenceType()) {
      result.push_back(type->getPointeeType().isConstant(function.getASTContext()));
    } else if (record && record->hasDefinition() && !record->canPassInRegisters()) {
      result.push_back(false);
    }
  }
  return result;
}

void mark_readonly_parameters(llvm::Function& function, const clang::FunctionDecl& decl) {
  std::vector<llvm::Argument*> pointers;
  for (llvm::Argument& argument : function.args()) {
    if (argument.getType()->isPointerTy() && !argument.hasStructRetAttr() &&
        !argument.hasByValAttr()) {
      pointers.push_back(&argument);
    }
  }
  // A small struct may add pointers. Then the positions are in doubt, and all stay writable.
  const std::vector<bool> is_const = const_pointers(decl);
  if (is_const.size() != pointers.size()) return;
  for (size_t i = 0; i < pointers.size(); ++i) {
    if (is_const[i]) pointers[i]->addAttr(llvm::Attribute::ReadOnly);
  }
}

/// Whether code that knows only `type` could find a function to call through a value of it.
bool leads_to_function(clang::QualType type, llvm::DenseSet<const clang::Decl*>& seen) {
  const clang::Type& element = *type->getBaseElementTypeUnsafe();
  if (element.isFunctionType()) return true;
  if (const clang::QualType pointee = element.getPointeeType(); !pointee.isNull())
    return leads_to_function(pointee, seen);
  const clang::RecordDecl* record = element.getAsRecordDecl();
  record = record ? record->getDefinition() : nullptr;
  if (!record || !seen.insert(record).second) return false;
  const auto leads = [&](const auto& part) { return leads_to_function(part.getType(), seen); };
  const auto* type_with_bases = dyn_cast<clang::CXXRecordDecl>(record);
  return (type_with_bases &&
          (type_with_bases->isPolymorphic() || llvm::any_of(type_with_bases->bases(), leads))) ||
         llvm::any_of(llvm::make_pointee_range(record->fields()), leads);
}

/// Replaces what Clang makes of glibc's `leaf`, which says nothing of calls after the return.
void mark_callbacks(llvm::Function& function, const clang::FunctionDecl& decl) {
  llvm::DenseSet<const clang::Decl*> seen;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&decl);
  const bool may_call_back =
      (method && method->isImplicitObjectMemberFunction() &&
       leads_to_function(method->getThisType(), seen)) ||
      llvm::any_of(decl.parameters(), [&](const clang::ParmVarDecl* parameter) {
        return leads_to_function(parameter->getType(), seen);
      });
  if (may_call_back) {
    function.removeFnAttr(llvm::Attribute::NoCallback);
  } else {
    function.addFnAttr(llvm::Attribute::NoCallback);
  }
}

std::optional<StaticData::Kind> static_kind(const clang::VarDecl& variable) {
  if (!variable.hasGlobalStorage() || variable.hasAttr<clang::CUDASharedAttr>()) return {};
  if (is_managed(variable)) return StaticData::Kind::Managed;
  const auto* constant = variable.getAttr<clang::CUDAConstantAttr>();
  if (constant && !constant->isImplicit()) return StaticData::Kind::Constant;
  const auto* device = variable.getAttr<clang::CUDADeviceAttr>();
  if (device && !device->isImplicit()) return StaticData::Kind::Device;
  const auto* owner = dyn_cast_or_null<clang::FunctionDecl>(variable.getParentFunctionOrMethod());
  const bool folds_away =
      variable.getType().isConstQualified() && variable.getType()->isScalarType();
  if (owner && is_device_only(*owner) && !folds_away) return StaticData::Kind::Device;
  return std::nullopt;
}

bool is_constant_table(clang::QualType type) {
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return type.isConstQualified() && record && outermost_namespace(*record) == "std" &&
         llvm::is_contained(
             {"basic_string", "vector", "map", "set", "unordered_map", "unordered_set"},
             record->getName());
}

/// A dropped `return` leaves the result to the dropped code, but source cannot name a result.
void pass_results_to_dropped_code(llvm::Module& module) {
  llvm::GlobalVariable* placeholder = module.getNamedGlobal(notes::result_placeholder);
  if (!placeholder) return;
  for (llvm::Use& use : llvm::make_early_inc_range(placeholder->uses())) {
    const llvm::Function* function = cast<llvm::Instruction>(use.getUser())->getFunction();
    llvm::Value* result = function->getValueSymbolTable()->lookup("agg.result");
    if (!result) result = function->getValueSymbolTable()->lookup("retval");
    use.set(result ? result : llvm::Constant::getNullValue(placeholder->getType()));
  }
  placeholder->eraseFromParent();
}

class Annotator {
 public:
  Annotator(clang::ASTContext& context, clang::CodeGenerator& generator)
      : context_(context),
        sources_(context.getSourceManager()),
        generator_(generator),
        module_(*generator.GetModule()) {}

  void run(std::span<clang::Decl* const> user_declarations) {
    if (auto* annotations = module_.getNamedGlobal("llvm.global.annotations")) {
      annotations->eraseFromParent();
    }
    for (llvm::Function& function : module_) annotate_function(function);
    for (llvm::GlobalVariable& variable : module_.globals()) annotate_variable(variable);
    for (const clang::Decl* decl : user_declarations) {
      if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) note_static(*variable);
      const auto* record = dyn_cast<clang::CXXRecordDecl>(decl);
      // It may be what a pointer to its base points to.
      if (record && record->isThisDeclarationADefinition() && !record->isDependentType() &&
          record->isPolymorphic())
        shapes_.add(context_.getCanonicalTagType(record));
    }
    shapes_.finish();
    note_exports(user_declarations, generator_);
    note_user_files(user_declarations);
    note_layouts();
    notes::add_device_pass(module_, choose_device_pass(user_declarations, generator_));
    pass_results_to_dropped_code(module_);
    forward_to_replaced_operators(module_);
  }

 private:
  [[nodiscard]] bool is_standard(const clang::FunctionDecl& function) {
    if (function.getIdentifier() && function.getName().starts_with("omp_target_")) return false;
    if (function.getBuiltinID() != 0 || function.isReplaceableGlobalAllocationFunction())
      return true;
    return llvm::any_of(function.redecls(), [&](const clang::FunctionDecl* declaration) {
      const clang::SourceLocation place = sources_.getExpansionLoc(declaration->getLocation());
      if (place.isInvalid() || !sources_.isInSystemHeader(place)) return false;
      const auto [known, is_new] = standard_files_.try_emplace(sources_.getFileID(place));
      if (is_new) known->second = is_standard_header(sources_.getFilename(place));
      return known->second;
    });
  }

  void annotate_function(llvm::Function& function) {
    const auto* decl =
        dyn_cast_or_null<clang::FunctionDecl>(generator_.GetDeclForMangledName(function.getName()));
    if (!decl) {
      if (function.isDeclaration() && is_compiler_support(function.getName())) {
        function.addFnAttr(notes::standard_attribute);
      }
      return;
    }
    if (is_standard(*decl)) function.addFnAttr(notes::standard_attribute);
    // Nobody wrote a defaulted function, so nothing is reported inside one.
    if (is_in_library_namespace(*decl) || decl->isDefaulted())
      function.addFnAttr(notes::library_attribute);
    if (function.isDeclaration()) {
      mark_readonly_parameters(function, *decl);
      mark_callbacks(function, *decl);
      note_provider(function, *decl);
    } else if (const clang::FunctionDecl* body = nullptr;
               decl->hasBody(body) && !is_device_only(*body) &&
               !function.hasFnAttribute(notes::library_attribute) &&
               is_user_code(body->getLocation(), sources_)) {
      notes::attach(function, shapes_.signature_of(*body));
    }
    if (function.isDeclaration() || is_user_code(decl->getLocation(), sources_)) {
      const auto* method = dyn_cast<clang::CXXMethodDecl>(decl);
      const bool is_lambda = method && method->getParent()->isLambda();
      function.addFnAttr(notes::name_attribute,
                         is_lambda ? "a lambda" : decl->getQualifiedNameAsString());
    }
  }

  void note_provider(llvm::Function& function, const clang::FunctionDecl& decl) {
    const clang::SourceLocation place =
        sources_.getExpansionLoc(decl.getFirstDecl()->getLocation());
    if (is_user_code(place, sources_)) return;
    const StringRef space = outermost_namespace(decl);
    function.addFnAttr(
        notes::provider_attribute,
        space.empty() ? llvm::sys::path::filename(sources_.getFilename(place)) : space);
  }

  void annotate_variable(llvm::GlobalVariable& variable) {
    const auto* decl =
        dyn_cast_or_null<clang::VarDecl>(generator_.GetDeclForMangledName(variable.getName()));
    if (!decl) return;
    if (static_kind(*decl)) variable.addAttribute(notes::gpu_attribute);
    if (!is_user_code(decl->getLocation(), sources_)) return;
    variable.addAttribute(notes::user_attribute);
    variable.addAttribute(notes::type_attribute, shapes_.add(decl->getType()));
    if (is_constant_table(decl->getType())) variable.addAttribute(notes::table_attribute);
    if (llvm::any_of(decl->redecls(), [](const auto* each) { return each->hasExternalStorage(); }))
      variable.addAttribute(notes::extern_attribute);
  }

  void note_static(const clang::VarDecl& variable) {
    const std::optional<StaticData::Kind> kind = static_kind(variable);
    const clang::QualType type = variable.getType();
    if (!kind || variable.isTemplated() || type->isDependentType() || type->isIncompleteType() ||
        variable.isThisDeclarationADefinition() == clang::VarDecl::DeclarationOnly) {
      return;
    }
    std::string name;
    llvm::raw_string_ostream stream(name);
    variable.getNameForDiagnostic(stream, context_.getPrintingPolicy(), false);
    std::string identity = generator_.GetMangledName(&variable).str();
    if (!variable.isExternallyVisible()) identity += " in " + module_.getSourceFileName();
    const auto bytes = static_cast<std::uint64_t>(context_.getTypeSizeInChars(type).getQuantity());
    const std::string owner = context_.getLangOpts().GPURelocatableDeviceCode
                                  ? ""
                                  : notes::tidy_path(module_.getSourceFileName());
    notes::add_static(module_,
                      {*kind, name, location_of(variable.getLocation(), sources_), bytes, owner},
                      identity);
  }

  void note_user_files(std::span<clang::Decl* const> user_declarations) {
    std::set<StringRef> names;
    for (const clang::Decl* decl : user_declarations) {
      const clang::PresumedLoc place = sources_.getPresumedLoc(decl->getLocation());
      if (place.isValid()) names.insert(place.getFilename());
    }
    for (const StringRef name : names) notes::add_user_file(module_, notes::tidy_path(name));
  }

  void note_fields(const std::string& record, const std::string& name, clang::QualType type,
                   std::uint64_t offset) {
    const auto bytes = static_cast<std::uint64_t>(context_.getTypeSizeInChars(type).getQuantity());
    const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type);
    if (array && !array->getElementType()->isCharType()) {
      for (std::uint64_t i = 0; i < array->getZExtSize(); ++i) {
        note_fields(record, name + "[" + std::to_string(i) + "]", array->getElementType(),
                    offset + i * bytes / array->getZExtSize());
      }
    } else if (const clang::RecordDecl* nested = type->getAsRecordDecl()) {
      for (const clang::FieldDecl* field : nested->fields()) {
        const char* dot = name.empty() || field->getName().empty() ? "" : ".";
        note_fields(record, name + dot + field->getNameAsString(), field->getType(),
                    offset + context_.getFieldOffset(field) / 8);
      }
    } else {
      notes::add_field(module_, record, {name, offset, bytes});
    }
  }

  void note_layouts() {
    for (const char* record :
         {"cudaDeviceProp", "cudaFuncAttributes", "cudaPointerAttributes", "cudaMemPoolProps",
          "cudaLaunchConfig_t", "cudaChannelFormatDesc", "cudaExtent", "cudaPitchedPtr",
          "cudaMemcpy3DParms", "cudaMemAllocNodeParams", "cudaKernelNodeParams", "CUmemPoolProps",
          "CUmemAllocationProp", "CUDA_ARRAY_DESCRIPTOR", "CUDA_ARRAY3D_DESCRIPTOR"}) {
      for (const clang::NamedDecl* found :
           context_.getTranslationUnitDecl()->lookup(&context_.Idents.get(record))) {
        const auto* decl = dyn_cast<clang::TypeDecl>(found);
        if (!decl || is_user_code(decl->getLocation(), sources_)) continue;
        const clang::QualType type = context_.getTypeDeclType(decl);
        if (!type->isIncompleteType()) note_fields(record, "", type, 0);
      }
    }
  }

  clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  clang::CodeGenerator& generator_;
  llvm::Module& module_;
  ShapeWriter shapes_{context_, generator_};
  llvm::DenseMap<clang::FileID, bool> standard_files_;
};

}  // namespace

void annotate(clang::ASTContext& context, std::span<clang::Decl* const> user_declarations,
              clang::CodeGenerator& generator) {
  Annotator(context, generator).run(user_declarations);
}

}  // namespace vramfit
