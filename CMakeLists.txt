cmake_minimum_required(VERSION 3.25)
project(vramfit VERSION 0.4.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Such as Release or Debug" FORCE)
endif()
include(GNUInstallDirs)

option(BUILD_TESTING "Build the tests and the benchmarks, with assertions, and make warnings errors" ON)
add_compile_options(-Wall -Wextra)
if(BUILD_TESTING)
  add_compile_options(-Werror)
endif()
add_compile_definitions(VRAMFIT_ASSERTIONS=$<BOOL:${BUILD_TESTING}>)

option(VRAMFIT_UNITY "Compile each folder as one unit" ON)
option(VRAMFIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(VRAMFIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
# Before glibc 2.34, these are apart from the C library.
link_libraries(pthread dl rt)

set(VRAMFIT_BUNDLE "" CACHE PATH "Makes the programs self-contained: see cmake/bundle.cmake")
if(VRAMFIT_BUNDLE)
  include(cmake/bundle.cmake)
else()
  set(fmt_library fmt::fmt)
  # An installed program finds the LLVM that it was built with, wherever that is.
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# Only the libraries that link this target can include LLVM's headers.
add_library(vramfit_llvm INTERFACE)
target_include_directories(vramfit_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
find_library(CLANG_CPP clang-cpp PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
# Loading the shared libraries takes as long as a whole cached run. Tests keep them, to link quickly.
set(has_own_llvm $<BOOL:$<TARGET_PROPERTY:VRAMFIT_STATIC_LLVM>>)
target_link_libraries(vramfit_llvm INTERFACE "$<$<NOT:${has_own_llvm}>:${CLANG_CPP};LLVM>")

include_directories(${PROJECT_SOURCE_DIR})
include(cmake/embed.cmake)
include(cmake/library.cmake)

add_subdirectory(analyzer)
add_subdirectory(rules)
add_subdirectory(report)
add_subdirectory(verifier)
add_subdirectory(driver)
include(cmake/package.cmake)

if(BUILD_TESTING)
  enable_testing()
  if(VRAMFIT_BUNDLE)
    # These load LLVM, and must share its C++ library: error codes of two copies are never equal.
    link_directories(${LLVM_LIBRARY_DIR})
  endif()
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
