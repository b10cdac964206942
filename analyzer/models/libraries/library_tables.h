#pragma once

#include "analyzer/models/tables.h"

namespace vramfit::models {

Table cusparse_models();
Table mpi_models();

}  // namespace vramfit::models
