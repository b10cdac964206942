#include "analyzer/frontend/offload/offload_command.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/frontend/cache/file_view.h"
#include "analyzer/frontend/offload/offload_calls.h"

namespace vramfit::offload {

bool offloads_openmp(const Flags& flags, Language language) {
  // In a CUDA file, Clang takes the architecture for CUDA's.
  const bool has_target =
      flags.openmp_on_gpu || (flags.names_offload_architecture && language != Language::Cuda);
  return flags.openmp && has_target && !flags.offload_disabled;
}

bool offloads_openacc(const Flags& flags) {
  return flags.openacc_on_gpu && !flags.offload_disabled;
}

bool may_offload_openmp(const Flags& flags, Language language) {
  return flags.openmp && flags.openmp_may_offload && !flags.offload_disabled &&
         !offloads_openmp(flags, language);
}

std::vector<std::string> marks_of(const Flags& flags, Language language) {
  std::vector<std::string> marks;
  if (offloads_openmp(flags, language)) marks.emplace_back(openmp_mark);
  if (offloads_openacc(flags)) marks.emplace_back(openacc_mark);
  if (marks.empty()) return marks;
  if (flags.offload_in_doubt) marks.emplace_back(doubt_mark);
  if (flags.unified_memory) marks.emplace_back(unified_mark);
  if (flags.offloads_with_gcc) marks.emplace_back(gcc_mark);
  if (flags.offloads_with_nvhpc) marks.emplace_back(nvhpc_mark);
  return marks;
}

std::vector<std::string> arguments_for(const Flags& flags, Language language) {
  std::vector<std::string> words;
  // As macros, the marks are part of the file's identity in the cache.
  for (const std::string& mark : marks_of(flags, language)) words.push_back("-D" + mark);
  if (words.empty()) return words;
  // Clang's driver would plan a compilation for the device too.
  llvm::append_values(words, "-fopenmp=libomp", "-Xclang", "--offload-targets=nvptx64-nvidia-cuda");
  if (!flags.openmp) words.emplace_back("-U_OPENMP");
  if (offloads_openacc(flags)) {
    llvm::append_values(words, "-D_OPENACC=201711", "-include",
                        (built_in_folder + "openacc_prelude.inc").str());
  }
  return words;
}

}  // namespace vramfit::offload
