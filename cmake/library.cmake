# Most of a file's build time goes into the headers that it shares with others. Each target takes
# one of these precompiled sets.
set(standard_headers
  <algorithm> <array> <deque> <filesystem> <fstream> <functional> <map> <memory> <optional> <ranges>
  <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h>)
set(json_headers ${standard_headers} <nlohmann/json.hpp>)
set(llvm_headers ${standard_headers}
  <llvm/ADT/StringExtras.h> <llvm/IR/Constants.h> <llvm/IR/Instructions.h> <llvm/IR/Module.h>)
set(clang_headers ${llvm_headers}
  <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/ExprCXX.h> <clang/Basic/SourceManager.h>
  <clang/Frontend/CompilerInstance.h> <clang/Lex/Preprocessor.h>)
# The project's own core types cost as much, mostly for their variants.
set(estimate_headers ${standard_headers} <analyzer/footprint/event_walk.h> <analyzer/estimate/estimate.h>)
set(model_headers ${standard_headers} <analyzer/models/support.h> <analyzer/models/tables.h>)
set(machine_headers ${llvm_headers} <analyzer/exec/interpreter/machine.h>)
set(result_headers ${json_headers} <report/result/report.h>)

add_custom_target(precompiled_headers)
function(vramfit_header_set name)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${name}_headers.cpp CONTENT "")
  add_library(${name}_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}_headers.cpp)
  target_precompile_headers(${name}_headers PRIVATE ${${name}_headers})
  target_link_libraries(${name}_headers PRIVATE ${fmt_library} ${ARGN})
  add_dependencies(precompiled_headers ${name}_headers)
endfunction()
vramfit_header_set(standard)
vramfit_header_set(json nlohmann_json::nlohmann_json)
vramfit_header_set(llvm vramfit_llvm)
vramfit_header_set(clang vramfit_llvm)
vramfit_header_set(estimate)
vramfit_header_set(model)
vramfit_header_set(machine vramfit_llvm)
vramfit_header_set(result nlohmann_json::nlohmann_json)

# Compiles the sources of each folder as one unit, which takes a third of the time. So two files of
# a folder cannot give one name to two things, even in anonymous namespaces.
function(vramfit_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${VRAMFIT_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# vramfit_library(NAME FOLDER HEADERS LIBRARY...) builds the sources under FOLDER as vramfit_NAME,
# with a set of precompiled HEADERS. Those under `bodies` are bitcode, and those of the verifier's
# GPU side need the toolkit.
function(vramfit_library name folder headers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(bodies|verifier/cuda|verifier/trace/tracer)/[^/]*$")
  add_library(vramfit_${name} ${sources})
  target_link_libraries(vramfit_${name} PUBLIC ${ARGN})
  target_precompile_headers(vramfit_${name} REUSE_FROM ${headers}_headers)
  # Each rule has a `doc` and a `check`, and each family of models its `rows`.
  if(NOT name MATCHES "^(rules|models)$")
    vramfit_unity(vramfit_${name} ${sources})
  endif()
  if(headers MATCHES "llvm|clang|machine")
    target_link_libraries(vramfit_${name} PRIVATE vramfit_llvm)
  endif()
endfunction()
