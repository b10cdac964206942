// Finds the functions that a library can be started from.
#include "analyzer/exec/entry/entry.h"

#include <fmt/format.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <set>

#include "analyzer/exec/entry/entry_error.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

/// The variant of a destructor that also frees the object.
bool deletes_object(const llvm::Function& function) { return function.getName().ends_with("D0Ev"); }

std::vector<const llvm::Function*> user_functions(const Image& image) {
  std::vector<const llvm::Function*> functions;
  for (const llvm::Function& function : image.program().host()) {
    if (function.isDeclaration() || function.hasFnAttribute(notes::library_attribute) ||
        deletes_object(function))
      continue;
    if (!source_name(function).empty() && !function.getName().contains("__device_stub__"))
      functions.push_back(&function);
  }
  return functions;
}

std::string signature_of(const llvm::Function& function) {
  return llvm::demangle(function.getName());
}

/// Gives each function the shortest name that `find_entry` takes for it.
class EntryNames {
 public:
  explicit EntryNames(const std::vector<const llvm::Function*>& functions) {
    for (const llvm::Function* function : functions) {
      const std::string name = source_name(*function);
      for (std::size_t at = 0; at != std::string::npos;) {
        signatures_[name.substr(at)].insert(signature_of(*function));
        at = name.find("::", at);
        if (at != std::string::npos) at += 2;
      }
    }
  }

  [[nodiscard]] std::string of(const llvm::Function& function) const {
    const std::string name = source_name(function);
    return signatures_.at(name).size() == 1 ? name : signature_of(function);
  }

 private:
  std::map<std::string, std::set<std::string>> signatures_;
};

bool is_called(const llvm::Function& function) {
  return llvm::any_of(function.users(), llvm::IsaPred<llvm::CallBase>);
}

/// An inline function of a header belongs to no one file, and one that is called is seen there.
bool is_unused_inline(const llvm::Function& function, const Signature& signature) {
  return signature.is_in_main_file && signature.is_public && !is_called(function);
}

}  // namespace

std::string source_name(const llvm::Function& function) {
  return function.getFnAttribute(notes::name_attribute).getValueAsString().str();
}

Value find_entry(Image& image, const std::string& name) {
  std::map<std::string, const llvm::Function*> matches;
  for (const llvm::Function* function : user_functions(image)) {
    const std::string qualified = source_name(*function);
    if (function->getName() == name || signature_of(*function) == name)
      return image.constant(*function);
    if (qualified == name || qualified.ends_with("::" + name))
      matches.emplace(signature_of(*function), function);
  }
  if (matches.size() == 1) return image.constant(*matches.begin()->second);
  if (matches.size() > 1) {
    throw EntryError(fmt::format("'{}' names several functions; give one of '{}'", name,
                                 fmt::join(llvm::make_first_range(matches), "', '")));
  }
  const std::vector<std::string> known = allocating_functions(image);
  throw EntryError(fmt::format(
      "the files define no host function '{}'{}", name,
      known.empty() ? "" : fmt::format("; these allocate: {}", fmt::join(known, ", "))));
}

std::vector<std::string> allocating_functions(Image& image) {
  const std::vector<const llvm::Function*> functions = user_functions(image);
  const EntryNames unique(functions);
  std::vector<std::string> names;
  for (const llvm::Function* function : notes::exports_of(image.program().host())) {
    if (llvm::is_contained(functions, function) && !llvm::is_contained(names, unique.of(*function)))
      names.push_back(unique.of(*function));
  }
  if (!names.empty()) return names;
  std::vector<std::string> inline_names;
  for (const llvm::Function* function : functions) {
    if (function->isDiscardableIfUnused()) continue;
    const std::optional<Signature> signature = notes::signature_of(*function);
    const bool is_inline = signature && signature->is_inline;
    if (is_inline && !is_unused_inline(*function, *signature)) continue;
    const GpuReach reach = image.gpu_reach(*function);
    std::vector<std::string>& list = is_inline ? inline_names : names;
    if ((is_inline ? reach.takes_gpu_memory : reach.allocates) &&
        !llvm::is_contained(list, unique.of(*function)))
      list.push_back(unique.of(*function));
  }
  llvm::append_range(names, inline_names);
  return names;
}

std::vector<Subject> subjects_of(const Program& program, const llvm::Function& function) {
  const Signature signature = notes::signature_of(function).value_or(Signature());
  const auto is_record = [&](const std::string& type) {
    return program.shape(type).kind == Shape::Kind::Record && program.shape(type).is_users;
  };
  const auto pointee = [&](const std::string& type) {
    const Shape& shape = program.shape(type);
    return shape.kind == Shape::Kind::Pointer || shape.kind == Shape::Kind::Reference
               ? shape.element
               : "";
  };
  std::vector<Subject> subjects;
  for (const llvm::Argument& argument : function.args()) {
    const auto parameter =
        std::ranges::find(signature.parameters, argument.getName(), &Signature::Parameter::name);
    if (parameter == signature.parameters.end() || !argument.getType()->isPointerTy()) continue;
    const std::string type =
        is_record(parameter->type) ? parameter->type : pointee(parameter->type);
    if (is_record(type)) {
      subjects.push_back({Subject::Kind::Argument, argument.getArgNo(), type});
    } else if (is_record(pointee(type))) {
      subjects.push_back({Subject::Kind::BehindArgument, argument.getArgNo(), pointee(type)});
    }
  }
  const std::string result =
      function.hasStructRetAttr() ? signature.result : pointee(signature.result);
  if (is_record(result)) subjects.push_back({Subject::Kind::Result, 0, result});
  return subjects;
}

std::vector<LibraryFunction> library_functions(Image& image) {
  const std::vector<const llvm::Function*> functions = user_functions(image);
  const EntryNames unique(functions);
  std::vector<LibraryFunction> found;
  std::map<std::string, std::size_t> variants;
  for (const llvm::Function* function : functions) {
    std::optional<Signature> signature = notes::signature_of(*function);
    const llvm::DISubprogram* place = function->getSubprogram();
    if (!signature || place == nullptr) continue;
    const auto [entry, is_new] = variants.try_emplace(signature_of(*function), found.size());
    // The variant for a complete object has the lower symbol.
    if (!is_new && found[entry->second].source->getName() < function->getName()) continue;
    const GpuReach reach = image.gpu_reach(*function);
    (is_new ? found.emplace_back() : found[entry->second]) = {
        function,
        unique.of(*function),
        *std::move(signature),
        {notes::tidy_path(place->getFilename()), place->getLine(), 1},
        subjects_of(image.program(), *function),
        reach.takes_gpu_memory,
        reach.uses_gpu,
        reach.allocates,
        is_called(*function)};
  }
  return found;
}

}  // namespace vramfit
