#pragma once

#include "analyzer/exec/call.h"

namespace vramfit::models {

/// The bytes from `start` that hold all that a copy or a fill writes.
struct Written {
  Value start;
  Expr bytes;
};

/// False once the program has reserved addresses, two of which may be one memory.
bool has_exact_memory(Call& call);
/// Of `rows` rows of `width` bytes that lie `pitch` apart.
Written written_rows(Value start, const Expr& pitch, const Expr& width, const Expr& rows);
/// Of a `cudaMemcpy3DParms`.
Written written_by_3d_copy(Call& call, Value parameters);

}  // namespace vramfit::models
