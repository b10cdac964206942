#pragma once

#include <string>

namespace llvm {
class Function;
class Instruction;
class Value;
}  // namespace llvm

namespace vramfit {

/// Of a global: demangled, and without its namespaces and classes.
std::string variable_name(const llvm::Value& variable);
/// Notes on each load from an array the variable that receives it. To be called while the function
/// still has its variables.
void note_load_names(llvm::Function& function);
/// What a user would call the number: by the member that it is, or by where it goes.
std::string name_of_load(const llvm::Instruction& load);

}  // namespace vramfit
