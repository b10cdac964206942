find_package(CLI11 REQUIRED)

add_library(vramfit_analysis analysis.cpp input_study.cpp)
target_link_libraries(vramfit_analysis PUBLIC
  vramfit_report vramfit_frontend vramfit_exec vramfit_models)

add_executable(vramfit check.cpp main.cpp options.cpp output.cpp shell_words.cpp)
target_link_libraries(vramfit PRIVATE vramfit_analysis CLI11::CLI11)
set_source_files_properties(options.cpp PROPERTIES
  COMPILE_DEFINITIONS VRAMFIT_VERSION="${PROJECT_VERSION}"
  # It runs once, and optimising CLI11 takes longer than compiling the rest of the folder.
  COMPILE_OPTIONS -O0)
