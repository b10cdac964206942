find_package(GTest REQUIRED)

# Both kinds of test compile the same headers again and again, so they share a cache.
set(test_cache ${CMAKE_CURRENT_BINARY_DIR}/cache)

# vramfit_unit_test(AREA LIBRARY...) builds unit/AREA_test.cpp as the target AREA_test.
function(vramfit_unit_test area)
  add_executable(${area}_test unit/${area}_test.cpp)
  target_link_libraries(${area}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${area}_test PRIVATE VRAMFIT_TEST_CACHE="${test_cache}/vramfit")
  # A test runs once, so compiling it is most of its cost.
  target_compile_options(${area}_test PRIVATE -O0)
  add_test(NAME ${area} COMMAND ${area}_test)
endfunction()

vramfit_unit_test(expr vramfit_footprint)
vramfit_unit_test(models vramfit_models)
vramfit_unit_test(cusparse_sizes vramfit_models)
target_compile_definitions(cusparse_sizes_test PRIVATE
  VRAMFIT_MEASURED="${CMAKE_CURRENT_SOURCE_DIR}/data/cusparse-h100.txt")
vramfit_unit_test(frontend vramfit_frontend vramfit_llvm)
vramfit_unit_test(flags vramfit_project vramfit_llvm)
vramfit_unit_test(cache vramfit_frontend vramfit_llvm)
vramfit_unit_test(describe vramfit_frontend vramfit_llvm)
vramfit_unit_test(repair vramfit_frontend vramfit_llvm)
vramfit_unit_test(target vramfit_target)
vramfit_unit_test(estimate vramfit_target)
vramfit_unit_test(estimate_property vramfit_target)
vramfit_unit_test(formula_property vramfit_analysis vramfit_llvm)
vramfit_unit_test(heap_model vramfit_target)
vramfit_unit_test(plan vramfit_plan)
vramfit_unit_test(replay vramfit_analysis)
vramfit_unit_test(trace vramfit_verifier)
vramfit_unit_test(gpu vramfit_gpu)
set_tests_properties(gpu PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  PASSED  \\] 0 tests")
vramfit_unit_test(bloat vramfit_bloat)
vramfit_unit_test(fuzz vramfit_project vramfit_frontend vramfit_models vramfit_target vramfit_llvm)
target_compile_definitions(fuzz_test PRIVATE
  VRAMFIT_PROFILE="${PROJECT_SOURCE_DIR}/analyzer/target/devices/h100.json")
vramfit_unit_test(fuzz_stored vramfit_changes vramfit_verifier)
target_compile_definitions(fuzz_stored_test PRIVATE
  VRAMFIT_RESULT="${CMAKE_CURRENT_SOURCE_DIR}/data/heat-result.json"
  VRAMFIT_TRACE="${CMAKE_CURRENT_SOURCE_DIR}/lit/verifier/Inputs/heat.json")
vramfit_unit_test(project vramfit_project vramfit_llvm)
target_sources(project_test PRIVATE ../driver/crash_guard.cpp)
vramfit_unit_test(report vramfit_report)
vramfit_unit_test(review vramfit_report)
vramfit_unit_test(changes vramfit_changes)
vramfit_unit_test(cases vramfit_analysis nlohmann_json::nlohmann_json)
target_compile_definitions(cases_test PRIVATE VRAMFIT_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
vramfit_unit_test(executor vramfit_analysis vramfit_llvm)
vramfit_unit_test(random_programs vramfit_analysis vramfit_llvm)
target_compile_definitions(random_programs_test PRIVATE
  VRAMFIT_NATIVE_COMPILER="${CMAKE_CXX_COMPILER}"
  VRAMFIT_RANDOM_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/unit/random_programs")

find_program(LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit/lit.site.cfg.in lit/lit.site.cfg @ONLY)
add_test(NAME lit COMMAND ${LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}/lit)
