#pragma once

#include <llvm/IR/Instruction.h>

#include <memory>

#include "analyzer/footprint/element.h"

// The note on a call that says what the buffer which it makes holds.
namespace vramfit::notes {

void attach(llvm::Instruction& instruction, const Element& element);
/// Null where the call has no such note.
std::shared_ptr<const Element> element_at(const llvm::Instruction& instruction);

}  // namespace vramfit::notes
