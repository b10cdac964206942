find_library(CLANG_CPP clang-cpp PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)

# What decides the bitcode of a file. A change to any of it makes the cache start afresh.
set(lowering annotate.cpp cache.cpp call_notes.cpp clang_command.cpp clang_run.cpp device_pass.cpp
             file_view.cpp notes.cpp parse.cpp precompile.cpp precompiled_headers.cpp repair.cpp
             scopes.cpp source_queries.cpp spelling.cpp syntax.cpp transcript.cpp translate.cpp
             translation.cpp translator.cpp element_types.cpp)
list(APPEND lowering fortran/device_survey.cpp fortran/finish.cpp fortran/flang.cpp fortran/hlfir.cpp
                     fortran/host_writer.cpp fortran/module_file.cpp fortran/places.cpp
                     fortran/rewrite.cpp)
list(APPEND lowering expansion_guard.cpp windows_branches.cpp windows_long.cpp windows_text.cpp)
list(APPEND lowering adapt.cpp cuda_wrapper.cpp macro_views.cpp nvcc_rules.cpp respell.cpp)
set(preludes prelude.inc gcc_prelude.inc constant_math.inc cuda_prelude.inc windows_prelude.inc stand_ins/mpi.h
             stand_ins/stdatomic.h hip_runtime.inc)

add_library(vramfit_frontend ${lowering} child_processes.cpp compile.cpp cuda_headers.cpp
                             declared_functions.cpp describe.cpp device_link.cpp flags.cpp include_scanner.cpp
                             kernel_survey.cpp link.cpp program.cpp source.cpp)
target_sources(vramfit_frontend PRIVATE compiler.cpp flag_spellings.cpp predefined_macros.cpp
                                        search_folders.cpp toolchains.cpp)
target_sources(vramfit_frontend PRIVATE fortran/fortran.cpp fortran/fortran_source.cpp)
vramfit_embed(vramfit_frontend preludes ${preludes})
file(GLOB fortran_modules CONFIGURE_DEPENDS fortran/modules/*.cuf)
vramfit_embed(vramfit_frontend fortran_modules ${fortran_modules})
target_link_libraries(vramfit_frontend PUBLIC vramfit_footprint PRIVATE vramfit_llvm ${CLANG_CPP})
target_compile_definitions(
  vramfit_frontend
  PRIVATE VRAMFIT_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang"
          VRAMFIT_CLANG_HEADERS="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include")
# The time goes into Clang's own code, and optimising its headers doubles the build.
target_compile_options(vramfit_frontend PRIVATE -O1)

file(GLOB headers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.h)
list(REMOVE_ITEM headers compile.h declared_functions.h device_link.h kernel.h kernel_survey.h link.h program.h)
set(version)
foreach(file IN LISTS lowering preludes headers)
  file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/${file} digest)
  string(SHA256 version "${version}${digest}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
set_property(SOURCE cache.cpp PROPERTY COMPILE_DEFINITIONS VRAMFIT_FRONTEND_VERSION="${version}")
