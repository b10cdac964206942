#pragma once

#include "analyzer/models/tables.h"

namespace vramfit::models {

// The models of where a program's data comes from, and of the vectors that collect it.
Table cxx_file_models();
Table posix_file_models();
Table random_models();
Table vector_models();

}  // namespace vramfit::models
