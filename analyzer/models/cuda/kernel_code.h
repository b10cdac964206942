#pragma once

#include <string_view>

#include "analyzer/models/support.h"

// The machine code of kernels, which the driver copies to the card. It counts in the upper
// bound alone, and for the whole run.
namespace vramfit::models {

/// At a launch: all of the program's kernels, whichever of them the driver has loaded by then.
void load_own_code(Call& call);
/// At work by one of NVIDIA's libraries.
void load_library_code(Call& call);
/// At a library's handle, which loads all its kernels where the environment says so.
void load_eagerly(Call& call);

inline constexpr std::string_view module_loading_variable = "CUDA_MODULE_LOADING";
/// The program gives that variable this text, or unsets it with null.
void set_module_loading(Call& call, Value text);

}  // namespace vramfit::models
