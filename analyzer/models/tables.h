#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "analyzer/exec/call.h"

namespace vramfit::models {

enum class Trait : std::uint8_t {
  None,
  Allocates,     ///< It may take GPU or pinned memory, itself or through a function that it calls.
  ReplacesBody,  ///< A header defines the function, and the model stands in for that.
  Reads,         ///< It keeps no pointer, and changes nothing that the program reads.
  FillsFirst,    ///< The same, but for the characters that its first argument points to.
};

/// One model and the functions that it serves.
struct Row {
  /// As `lookup_name` spells them, separated by `|`. `*` and `?` are wildcards. An exact name comes
  /// before any wildcard, and an earlier wildcard before a later one.
  std::string_view names;
  unsigned arity = 0;
  void (*run)(Call&) = nullptr;  ///< Null for functions that are known not to be followed.
  Trait trait = Trait::None;
  Shortcut (*shortcut)(Call&) = nullptr;
};

using Table = std::span<const Row>;

Table cuda_array_models();
Table cuda_context_models();
Table cuda_copy_models();
Table cuda_device_models();
Table cuda_graph_models();
Table cuda_kernel_models();
Table cuda_memory_models();
Table cuda_pool_models();
Table cuda_rare_call_models();
Table cuda_sharing_models();
Table cuda_stream_models();
Table cufft_models();
Table cusparse_models();
Table fortran_gpu_models();
Table fortran_intrinsic_models();
Table fortran_io_models();
Table gpu_library_models();
Table mpi_models();
Table tensorrt_models();
Table torch_gpu_models();

Table offload_directive_models();
Table offload_routine_models();

Table opencl_command_models();
Table opencl_memory_models();
Table opencl_object_models();
Table opencl_query_models();

// These never hand an allocation to the GPU.
Table cxx_file_models();
Table cxx_library_models();
Table dynamic_loading_models();
Table file_models();
Table folder_models();
Table fortran_memory_models();
Table fortran_text_models();
Table host_memory_models();
Table host_tool_models();
Table math_models();
Table posix_file_models();
Table printf_models();
Table process_models();
Table random_models();
Table runtime_support_models();
Table scanf_models();
Table signal_models();
Table stream_input_models();
Table stream_output_models();
Table string_models();
Table thread_models();
Table torch_host_models();
Table vector_models();

// These run ahead of the function's own body.
Table string_preparations();

}  // namespace vramfit::models
