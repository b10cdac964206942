find_package(CLI11 REQUIRED)

# Shared with the verifier, so it uses no LLVM.
add_library(vramfit_command_line option_set.cpp output.cpp)
target_link_libraries(vramfit_command_line PUBLIC vramfit_target PRIVATE CLI11::CLI11)
set_source_files_properties(option_set.cpp PROPERTIES
  COMPILE_DEFINITIONS VRAMFIT_VERSION="${PROJECT_VERSION}"
  # It runs once, and optimising CLI11 takes longer than compiling the rest of the folder.
  COMPILE_OPTIONS -O0)

add_library(vramfit_analysis
  analysis.cpp
  explanation.cpp
  input_study.cpp
  measured.cpp
  paths.cpp)
target_link_libraries(vramfit_analysis PUBLIC
  vramfit_project vramfit_report vramfit_frontend vramfit_exec vramfit_models vramfit_verifier)

add_executable(vramfit
  analysis_options.cpp
  catalogues.cpp
  check.cpp
  check_base.cpp
  commands.cpp
  crash_guard.cpp
  diff.cpp
  init.cpp
  main.cpp
  output_review.cpp
  progress.cpp
  selection.cpp
  selection_plan.cpp
  verify.cpp)
target_link_libraries(vramfit PRIVATE vramfit_analysis vramfit_command_line)
target_link_libraries(vramfit PRIVATE vramfit_changes)
