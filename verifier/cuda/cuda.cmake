# The verifier's GPU side. The tracer is built into the program, so that there is one file to copy.
add_library(vramfit-trace MODULE trace/tracer/log.cpp trace/tracer/tracer.cpp)
target_include_directories(vramfit-trace SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(vramfit-trace PRIVATE CUDA::cupti ${CMAKE_DL_LIBS})
# It must not lend its C++ library to the program that it is loaded into, nor need that program's.
target_link_options(vramfit-trace PRIVATE
  -s -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed)
set_target_properties(vramfit-trace PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN")
set(tracer ${CMAKE_CURRENT_BINARY_DIR}/tracer.so)
add_custom_command(OUTPUT ${tracer}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:vramfit-trace> ${tracer}
  DEPENDS vramfit-trace)
vramfit_embed(vramfit_gpu tracer ${tracer})

# nvcc is called directly: as a CMake language it would get this project's flags, which are Clang's.
set(VRAMFIT_CUDA_ARCH all-major CACHE STRING "nvcc's -arch for the verifier's kernels")
foreach(module asserting heap plain printing)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/cuda/${module}.cu)
  add_custom_command(OUTPUT ${module}.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O2 -arch=${VRAMFIT_CUDA_ARCH}
            -Werror all-warnings -Wno-deprecated-gpu-targets -Xcompiler -fPIC
            -I${PROJECT_SOURCE_DIR} -c ${source} -o ${module}.o
    DEPENDS ${source} cuda/kernels.h
    VERBATIM)
  target_sources(vramfit_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${module}.o)
endforeach()
target_sources(vramfit_gpu PRIVATE cuda/card.cpp cuda/cuda_gpu.cpp)
target_link_libraries(vramfit_gpu PRIVATE CUDA::cudart_static)
