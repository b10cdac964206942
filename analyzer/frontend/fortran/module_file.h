#pragma once

#include <map>
#include <string>

#include "analyzer/frontend/fortran/hlfir.h"
#include "analyzer/frontend/fortran/unit.h"

// The module files that Flang writes: a checksum, and then one declaration on each line.
namespace vramfit::fortran {

/// Flang 22 writes the CUDA attribute of a component as a statement, which it then cannot read.
/// This moves it into the declaration.
std::string readable_module(StringRef written);
/// Adds the managed and pinned components of a readable module, as `type%component`.
void note_components(StringRef module, std::map<std::string, Memory>& components);

}  // namespace vramfit::fortran
