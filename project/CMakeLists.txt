find_path(TOMLPLUSPLUS_HEADERS toml++/toml.h REQUIRED)

add_library(vramfit_project
  configuration.cpp
  configuration_reader.cpp
  paths.cpp
  shell_words.cpp
  spelling.cpp)
target_include_directories(vramfit_project SYSTEM PRIVATE ${TOMLPLUSPLUS_HEADERS})
target_link_libraries(vramfit_project
  PUBLIC vramfit_frontend vramfit_rules
  PRIVATE vramfit_llvm nlohmann_json::nlohmann_json)
# It reads a few lines, and optimising toml++ takes longer than compiling the rest of the folder.
set_source_files_properties(configuration_reader.cpp PROPERTIES COMPILE_OPTIONS -O0)
