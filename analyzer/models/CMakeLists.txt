add_library(vramfit_models
  c_files.cpp c_math.cpp c_printf.cpp c_scanf.cpp c_strings.cpp cuda_arrays.cpp cuda_context.cpp
  cuda_copies.cpp cuda_device.cpp cuda_graphs.cpp cuda_kernels.cpp cuda_memory.cpp cuda_pools.cpp
  cuda_streams.cpp cufft.cpp cusparse.cpp cusparse_sizes.cpp library_sizes.cpp mpi.cpp
  cxx_library.cpp format.cpp gpu_libraries.cpp gpu_state.cpp
  cuda_launch.cpp cuda_limits.cpp device_functions.cpp
  fortran_array.cpp fortran_intrinsics.cpp fortran_io.cpp fortran_memory.cpp fortran_text.cpp
  opencl_commands.cpp opencl_memory.cpp opencl_objects.cpp opencl_queries.cpp
  host_memory.cpp models.cpp names.cpp process.cpp runtime_support.cpp stream.cpp stream_input.cpp
  cxx_files.cpp disk.cpp files.cpp posix_files.cpp random.cpp vectors.cpp
  stream_output.cpp support.cpp text.cpp threads.cpp)
target_link_libraries(vramfit_models PUBLIC vramfit_footprint PRIVATE vramfit_exec)

# The runtime is compiled as analysed programs are, whichever compiler builds the analyzer.
set(runtime_parts)
foreach(part c_library containers error_codes exceptions getopt locale numbers openmp
             standard_exceptions streams threads type_info virtual_memory cudafor fortran)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${part}.bc)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang++ --target=x86_64-linux-gnu -std=c++20 -nostdinc
            -fno-builtin -Wall -Werror -Wno-return-type-c-linkage -O0 -Xclang -disable-O0-optnone
            -Xclang -mno-constructor-aliases -emit-llvm -I${PROJECT_SOURCE_DIR} -MD -MF ${output}.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/runtime/${part}.cpp -o ${output}
    DEPENDS runtime/${part}.cpp
    DEPFILE ${output}.d
    VERBATIM)
  list(APPEND runtime_parts ${output})
endforeach()

set(runtime ${CMAKE_CURRENT_BINARY_DIR}/runtime.bc)
add_custom_command(
  OUTPUT ${runtime}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${runtime_parts} -o ${runtime}
  DEPENDS ${runtime_parts}
  VERBATIM)
vramfit_embed(vramfit_models model_runtime ${runtime})
