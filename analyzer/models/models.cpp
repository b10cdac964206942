#include "analyzer/models/models.h"

#include <fnmatch.h>

#include <ranges>
#include <string>
#include <unordered_map>
#include <utility>

#include "analyzer/exec/preparation.h"
#include "analyzer/models/symbol_names.h"
#include "analyzer/models/tables.h"
#include "embedded/model_runtime.h"

namespace vramfit {
namespace models {
namespace {

class Index {
 public:
  Index(std::initializer_list<Table> for_gpu, std::initializer_list<Table> for_host) {
    for (const Table table : for_gpu) {
      for (const Row& row : table) add(row, /*host_only=*/false);
    }
    for (const Table table : for_host) {
      for (const Row& row : table) add(row, /*host_only=*/true);
    }
  }

  [[nodiscard]] Model find(const std::string& name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    for (const auto& [pattern, model] : patterns_) {
      if (pattern[0] == name[0] && fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return model;
    }
    return {};
  }

 private:
  void add(const Row& row, bool host_only) {
    Model model{.run = row.run,
                .arity = row.arity,
                .allocates = row.trait == Trait::Allocates,
                .replaces_body = row.trait == Trait::ReplacesBody,
                .host_only = host_only,
                .shortcut = row.shortcut};
    if (row.trait == Trait::Reads) model.outputs = 0;
    if (row.trait == Trait::FillsFirst) model.outputs = 1;
    for (const auto part : std::views::split(row.names, '|')) {
      const std::string_view name(part.begin(), part.end());
      if (name.find_first_of("*?[") == std::string_view::npos) {
        exact_.emplace(name, model);
      } else {
        patterns_.emplace_back(name, model);
      }
    }
  }

  std::unordered_map<std::string_view, Model> exact_;
  std::vector<std::pair<std::string, Model>> patterns_;
};

Model find_replacement(std::string_view symbol, std::string_view signature) {
  static const Index index(
      {cuda_array_models(),     cuda_context_models(),      cuda_copy_models(),
       cuda_device_models(),    cuda_graph_models(),        cuda_kernel_models(),
       cuda_memory_models(),    cuda_pool_models(),         cuda_rare_call_models(),
       cuda_sharing_models(),   cuda_stream_models(),       cufft_models(),
       cusparse_models(),       gpu_library_models(),       mpi_models(),
       torch_gpu_models(),      offload_directive_models(), offload_routine_models(),
       opencl_command_models(), opencl_memory_models(),     opencl_object_models(),
       opencl_query_models(),   fortran_gpu_models(),       fortran_intrinsic_models(),
       fortran_io_models(),     tensorrt_models()},
      {cxx_library_models(),     file_models(),
       host_memory_models(),     math_models(),
       printf_models(),          process_models(),
       runtime_support_models(), scanf_models(),
       stream_input_models(),    stream_output_models(),
       string_models(),          thread_models(),
       cxx_file_models(),        posix_file_models(),
       random_models(),          vector_models(),
       fortran_memory_models(),  fortran_text_models(),
       signal_models(),          torch_host_models(),
       dynamic_loading_models(), host_tool_models(),
       folder_models()});
  return index.find(lookup_name(symbol, signature));
}

Model find_preparation(std::string_view symbol, std::string_view signature) {
  static const Index index({}, {string_preparations()});
  // A name does not say which characters and which allocator a string has.
  return symbol.starts_with("_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE")
             ? index.find(lookup_name(symbol, signature))
             : Model();
}

}  // namespace
}  // namespace models

std::optional<Model> find_model(std::string_view symbol, std::string_view signature) {
  const Model model =
      symbol.starts_with(preparation_prefix)
          ? models::find_preparation(symbol.substr(preparation_prefix.size()), signature)
          : models::find_replacement(symbol, signature);
  return model.run != nullptr ? std::optional(model) : std::nullopt;
}

std::vector<std::string_view> runtime_libraries() { return {embedded::model_runtime()[0].content}; }

}  // namespace vramfit
