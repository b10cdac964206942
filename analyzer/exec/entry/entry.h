#pragma once

#include "analyzer/exec/code/image.h"
#include "analyzer/exec/trial.h"

namespace vramfit {

/// The function of the user's that `name` is the symbol, the name or the signature of.
/// Throws `InputError` where there is none, or more than one.
Value find_entry(Image& image, const std::string& name);
/// Names for `find_entry`: the functions that the user's files offer to others, and that may take
/// GPU memory.
std::vector<std::string> allocating_functions(Image& image);
/// All that have a signature, with one for each constructor and destructor.
std::vector<LibraryFunction> library_functions(Image& image);
std::vector<Subject> subjects_of(const Program& program, const llvm::Function& function);
std::string source_name(const llvm::Function& function);

}  // namespace vramfit
