find_package(CLI11 REQUIRED)
find_path(TOMLPLUSPLUS_HEADERS toml++/toml.h REQUIRED)

vramfit_library(project driver/project json vramfit_frontend vramfit_rules)
target_link_libraries(vramfit_project PRIVATE vramfit_llvm)
target_include_directories(vramfit_project SYSTEM PRIVATE ${TOMLPLUSPLUS_HEADERS})
vramfit_library(changes driver/changes result vramfit_project vramfit_report vramfit_lifecycles)
target_link_libraries(vramfit_changes PRIVATE vramfit_llvm)
vramfit_library(pipeline driver/pipeline result vramfit_changes vramfit_models vramfit_lifecycles
  vramfit_verifier)
target_link_libraries(vramfit_pipeline PRIVATE vramfit_llvm)

# Each of these reads a few lines once, and optimising its library takes longer than compiling the
# rest of its folder.
set_source_files_properties(cli/option_set.cpp project/config/configuration_reader.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
# toml++ asserts what a damaged file breaks, as in `[=]`, and only then reports the error. Under
# NDEBUG those assertions would become assumptions.
set_property(SOURCE project/config/configuration_reader.cpp APPEND PROPERTY
  COMPILE_OPTIONS -UNDEBUG "-DTOML_ASSERT(condition)=static_assert(true)")

# Shared with the verifier, so it uses no LLVM.
set(shared cli/option_set.cpp cli/output.cpp)
add_library(vramfit_command_line ${shared})
target_link_libraries(vramfit_command_line PUBLIC vramfit_estimate PRIVATE CLI11::CLI11)
target_compile_definitions(vramfit_command_line PRIVATE VRAMFIT_VERSION="${PROJECT_VERSION}")

file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/*.cpp)
list(REMOVE_ITEM commands ${shared} cli/verifier_main.cpp cli/no_polly.cpp)
add_executable(vramfit ${commands})
target_link_libraries(vramfit PRIVATE vramfit_pipeline vramfit_command_line)
target_precompile_headers(vramfit REUSE_FROM result_headers)
vramfit_unity(vramfit ${commands})
file(GLOB archives ${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a ${LLVM_LIBRARY_DIR}/libLLVM?*.a)
find_library(ZLIB NAMES libz.a z libz.so.1)
find_library(ZSTD NAMES libzstd.a zstd libzstd.so.1)
if(archives MATCHES "libclangSema" AND archives MATCHES "libLLVMCore" AND ZLIB AND ZSTD
   AND CMAKE_EXE_LINKER_FLAGS MATCHES "-fuse-ld=lld")
  set_target_properties(vramfit PROPERTIES VRAMFIT_STATIC_LLVM ON)
  add_library(vramfit_no_polly OBJECT cli/no_polly.cpp)
  target_link_libraries(vramfit_no_polly PRIVATE vramfit_llvm)
  target_link_libraries(vramfit PRIVATE vramfit_no_polly ${archives} ${ZLIB} ${ZSTD})
  # Without relocations to apply, it starts sooner still.
  target_link_options(vramfit PRIVATE -no-pie LINKER:--gc-sections LINKER:--as-needed)
endif()

add_executable(vramfit-verify cli/verifier_main.cpp)
target_link_libraries(vramfit-verify PRIVATE vramfit_gpu vramfit_command_line)
# A GPU node may have neither fmt nor this C++ library.
set_source_files_properties(cli/verifier_main.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
target_link_options(vramfit-verify PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)

if(VRAMFIT_BUNDLE)
  target_link_options(vramfit PRIVATE -nostdlib++ -static-libgcc)
  target_link_libraries(vramfit PRIVATE ${bundled_cxx_library})
endif()
