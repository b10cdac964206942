cmake_minimum_required(VERSION 3.25)
project(vramfit VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Werror)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Only the libraries that link this target can include LLVM's headers.
add_library(vramfit_llvm INTERFACE)
target_include_directories(vramfit_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(vramfit_llvm INTERFACE LLVM)

include_directories(${PROJECT_SOURCE_DIR})
include(cmake/embed.cmake)

add_subdirectory(analyzer/footprint)
add_subdirectory(analyzer/target)
add_subdirectory(analyzer/formulas)
add_subdirectory(analyzer/frontend)
add_subdirectory(analyzer/exec)
add_subdirectory(analyzer/models)
add_subdirectory(rules)
add_subdirectory(report)
add_subdirectory(project)
add_subdirectory(changes)
add_subdirectory(driver)
add_subdirectory(bench)

enable_testing()
add_subdirectory(tests)
