vramfit_library(frontend analyzer/frontend clang vramfit_program)
target_compile_definitions(
  vramfit_frontend
  PRIVATE VRAMFIT_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang"
          VRAMFIT_CLANG_HEADERS="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include")

file(GLOB preludes CONFIGURE_DEPENDS headers/* torch/*)
vramfit_embed(vramfit_frontend preludes ${preludes})
file(GLOB fortran_modules CONFIGURE_DEPENDS fortran/modules/*.cuf)
vramfit_embed(vramfit_frontend fortran_modules ${fortran_modules})

# What decides the bitcode of a file and the sizes of a kernel. A change to any of it makes the
# cache start afresh.
file(GLOB lowering CONFIGURE_DEPENDS */*.* ../program/notes.* ../program/*_notes.h
     ../program/device_graph.*)
set(version)
foreach(file IN LISTS lowering)
  file(SHA256 ${file} digest)
  string(SHA256 version "${version}${digest}")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lowering})
set_property(SOURCE cache/cache.cpp PROPERTY COMPILE_DEFINITIONS VRAMFIT_FRONTEND_VERSION="${version}")
