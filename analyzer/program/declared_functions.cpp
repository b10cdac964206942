#include "analyzer/program/declared_functions.h"

#include <fnmatch.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "analyzer/program/name_part.h"
#include "analyzer/program/notes.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

using Role = DeclaredFunction::Role;

/// Without parameters, template arguments and ABI tags.
std::string qualified_name(const std::string& symbol) {
  const auto name = name_part(symbol, &Demangler::getFunctionName);
  if (!name) return symbol;
  std::string plain;
  int depth = 0;
  for (const char letter : *name) {
    if ((letter == '<' || letter == '[') && plain.find("operator") == std::string::npos) ++depth;
    if (depth == 0) plain += letter;
    if (depth > 0 && (letter == '>' || letter == ']')) --depth;
  }
  return plain;
}

const DeclaredFunction* find_named(std::span<const DeclaredFunction> declared,
                                   const std::string& name) {
  const DeclaredFunction* harmless = nullptr;
  for (const DeclaredFunction& function : declared) {
    if (fnmatch(function.name.c_str(), name.c_str(), 0) != 0) continue;
    if (function.role != Role::Harmless) return &function;
    harmless = &function;
  }
  return harmless;
}

/// Namespaces and headers of libraries that never use a GPU, as the front end names providers.
constexpr const char* host_libraries[] = {
    "absl",      "cv",       "fmt",         "gflags",    "google",  "H5",
    "H5*.h",     "Imf*",     "Json",        "pugi",      "spdlog",  "tinyxml2",
    "YAML",      "bzlib.h",  "expat.h",     "gmp*.h",    "gsl_*.h", "jpeglib.h",
    "lz4*.h",    "lzma.h",   "metis.h",     "netcdf*.h", "png.h",   "sndfile.h",
    "sqlite3.h", "tiffio.h", "turbojpeg.h", "zlib.h",    "zstd.h"};
/// The parts of OpenCV that may, by a name or a parameter's type.
constexpr std::string_view gpu_parts[] = {
    "cuda", "gpu",     "Gpu",      "dnn",      "ocl",      "ogl",       "UMat",
    "gapi", "directx", "va_intel", "superres", "Stitcher", "cv::detail"};

bool is_in_host_library(const llvm::Function& function) {
  const std::string provider =
      function.getFnAttribute(notes::provider_attribute).getValueAsString().str();
  if (llvm::none_of(host_libraries,
                    [&](const char* each) { return fnmatch(each, provider.c_str(), 0) == 0; }))
    return false;
  const std::string signature = llvm::demangle(function.getName());
  return llvm::none_of(
      gpu_parts, [&](std::string_view part) { return signature.find(part) != std::string::npos; });
}

class BodyWriter {
 public:
  BodyWriter(llvm::Function& function, const DeclaredFunction& declared, std::string name)
      : function_(function),
        declared_(declared),
        name_(std::move(name)),
        builder_(llvm::BasicBlock::Create(function.getContext(), "", &function)) {}

  void write_allocator() {
    llvm::Value* bytes = builder_.getInt64(1);
    std::vector<llvm::Value*> arguments{
        nullptr, space(), builder_.getInt64(declared_.pointer ? *declared_.pointer : ~0ULL)};
    for (const unsigned size : declared_.sizes) {
      llvm::Value* factor = parameter(size, llvm::Type::IntegerTyID);
      bytes = builder_.CreateMul(bytes, builder_.CreateZExtOrTrunc(factor, bytes->getType()));
      arguments.push_back(builder_.getInt64(size));
    }
    arguments.front() = bytes;
    llvm::Value* block = call("__vramfit_allocate", builder_.getPtrTy(), arguments);
    if (declared_.pointer) {
      builder_.CreateStore(block, parameter(*declared_.pointer, llvm::Type::PointerTyID));
      return return_unknown();
    }
    if (!function_.getReturnType()->isPointerTy()) refuse("it does not return a pointer");
    builder_.CreateRet(block);
  }

  void write_release() {
    call("__vramfit_release", builder_.getVoidTy(),
         {parameter(*declared_.pointer, llvm::Type::PointerTyID), space()});
    return_unknown();
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw InputError("`" + name_ + "` is not as `allocators` declares it: " + why);
  }

  llvm::Value* parameter(unsigned index, llvm::Type::TypeID kind) const {
    const unsigned place = index + (function_.hasStructRetAttr() ? 1 : 0);
    if (place >= function_.arg_size() || function_.getArg(place)->getType()->getTypeID() != kind) {
      refuse("its argument " + std::to_string(index + 1) + " is not " +
             (kind == llvm::Type::PointerTyID ? "a pointer" : "an integer"));
    }
    return function_.getArg(place);
  }

  llvm::Value* space() { return builder_.getInt64(static_cast<unsigned>(declared_.space)); }

  /// The callee is this function's own, so that reports can call it by this one's name.
  llvm::CallInst* call(const std::string& symbol, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> arguments) {
    llvm::Module& module = *function_.getParent();
    auto* callee = llvm::Function::Create(llvm::FunctionType::get(result, true),
                                          llvm::Function::ExternalLinkage,
                                          symbol + "." + function_.getName(), module);
    callee->addFnAttr(notes::name_attribute, name_);
    callee->addFnAttr(notes::standard_attribute);
    return builder_.CreateCall(callee, arguments);
  }

  /// Which result means success is not known.
  void return_unknown() {
    std::vector<llvm::Value*> large_result;
    if (function_.hasStructRetAttr()) large_result.push_back(function_.getArg(0));
    llvm::Value* result = call("__vramfit_status", function_.getReturnType(), large_result);
    builder_.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
  }

  llvm::Function& function_;
  const DeclaredFunction& declared_;
  std::string name_;
  llvm::IRBuilder<> builder_;
};

}  // namespace

void declare_functions(const Program& program, std::span<const DeclaredFunction> declared) {
  std::vector<llvm::Function*> undefined;
  for (llvm::Function& function : program.host()) {
    if (function.isDeclaration() && !function.isIntrinsic() &&
        !function.getName().starts_with("__vramfit")) {
      undefined.push_back(&function);
    }
  }
  for (llvm::Function* function : undefined) {
    if (is_in_host_library(*function)) function->addFnAttr(notes::standard_attribute);
    if (declared.empty()) continue;
    const std::string name = qualified_name(function->getName().str());
    const DeclaredFunction* found = find_named(declared, name);
    if (found == nullptr) continue;
    if (found->role == Role::Harmless) {
      function->addFnAttr(notes::standard_attribute);
      continue;
    }
    function->setLinkage(llvm::Function::InternalLinkage);
    function->addFnAttr(notes::library_attribute);
    BodyWriter writer(*function, *found, name);
    found->role == Role::Allocates ? writer.write_allocator() : writer.write_release();
  }
}

}  // namespace vramfit
