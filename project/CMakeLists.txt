find_path(TOMLPLUSPLUS_HEADERS toml++/toml.h REQUIRED)

add_library(vramfit_project
  assemble.cpp
  candidates.cpp
  configuration.cpp
  configuration_reader.cpp
  cmake_records.cpp command_line.cpp relocation.cpp database.cpp
  fortran_outline.cpp
  link_steps.cpp
  outline.cpp
  paths.cpp
  reach.cpp
  shell_words.cpp
  source_index.cpp
  spelling.cpp
  starter.cpp
  workspace.cpp)
target_include_directories(vramfit_project SYSTEM PRIVATE ${TOMLPLUSPLUS_HEADERS})
target_link_libraries(vramfit_project
  PUBLIC vramfit_frontend vramfit_rules
  PRIVATE vramfit_llvm nlohmann_json::nlohmann_json)
# It reads a few lines, and optimising toml++ takes longer than compiling the rest of the folder.
# Its parser asserts what a damaged file breaks, as in `[=]`, and only then reports the error.
# Under NDEBUG those assertions would become assumptions.
set_source_files_properties(configuration_reader.cpp PROPERTIES
  COMPILE_OPTIONS "-O0;-UNDEBUG;-DTOML_ASSERT(condition)=static_assert(true)")
