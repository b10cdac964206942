#pragma once

// Names a buffer by what keeps it in the end, and not by the variable of the helper that took it.
//
//   float* make(int n) { float* p; cudaMalloc(&p, 4 * n); return p; }
//   void build(Model* m) { m->weights = make(64); }
//   build(&model);                                     // `model.weights`

#include <span>
#include <string>
#include <string_view>

#include "analyzer/program/notes.h"

namespace vramfit::notes {

/// A receiver without a name, such as that of a `return`, is its own keeper.
Keeper keeper_of(const Receiver& receiver);

/// `step` is a member's name, or any that follow each other, such as `->rows[i]`.
Keeper member_of(Keeper whole, std::string_view step, bool is_pointer);

/// The name of `keeper` in the outermost function that it is handed out to. `calls` lead to its own
/// function, outermost first.
std::string owner_name(Keeper keeper, std::span<const llvm::Instruction* const> calls);

}  // namespace vramfit::notes
