#pragma once

#include "analyzer/models/tables.h"

namespace vramfit::models {

Table fortran_gpu_models();
Table fortran_intrinsic_models();
Table fortran_io_models();

// These never hand an allocation to the GPU.
Table fortran_memory_models();
Table fortran_text_models();

}  // namespace vramfit::models
