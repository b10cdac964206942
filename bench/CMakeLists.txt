add_executable(vramfit-bench phases.cpp)
target_link_libraries(vramfit-bench PRIVATE vramfit_analysis nlohmann_json::nlohmann_json)
# Only the libraries are timed.
target_compile_options(vramfit-bench PRIVATE -O0)
