#pragma once

#include "driver/project/config/starter.h"

namespace vramfit::project {

/// Whether the working directory has a `setup.py` or a `pyproject.toml`.
bool is_python_project();

/// The PyTorch extensions under the working directory: each source file that exports functions,
/// with the files that define what it needs. Macros come from the text of the nearest `setup.py` or
/// `pyproject.toml`, which is never run.
std::vector<Starter::Entry> find_extensions(const CompileRequest& request,
                                            const IsSupplied& is_supplied);

}  // namespace vramfit::project
