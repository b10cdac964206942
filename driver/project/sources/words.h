#pragma once

// What the spelling of a token, or of a few, says without a compiler.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

namespace vramfit::project {

using Tokens = llvm::ArrayRef<llvm::StringRef>;

bool is_name_letter(char letter);
bool is_name(llvm::StringRef token);
bool is_assignment(llvm::StringRef token);
bool has_any(Tokens tokens, std::initializer_list<llvm::StringRef> words);
/// The last name before the parameters, the bounds or the initialiser.
llvm::StringRef declared_name(Tokens statement);

bool is_gpu_api_name(llvm::StringRef name);
/// A function or a container of a GPU library that takes memory.
bool is_allocator_name(llvm::StringRef name);
/// Whether code that is not at hand, such as a pool's, says by its name that it takes GPU memory.
bool names_gpu_allocation(llvm::StringRef name);
/// One of PyTorch's, if it follows `at::` or `torch::`.
bool is_tensor_factory(llvm::StringRef name);
bool is_release_name(llvm::StringRef name);
/// That, or what a wrapper around one is likely to be called.
bool names_release(llvm::StringRef name);
/// A macro that a build sets only for another system or another vendor's GPU.
bool is_for_other_build(llvm::StringRef macro);
/// A build option such as `USE_CUDA`, which turns the GPU code on as a whole.
bool is_gpu_switch(llvm::StringRef name);

}  // namespace vramfit::project
