#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analyzer/frontend/command/source_command.h"

namespace vramfit {

enum class Language { C, Cxx, Cuda };

/// One of nvcc's virtual architectures: `compute_90a` is `{90, 'a'}`.
struct Architecture {
  unsigned number = 0;
  char suffix = 0;

  friend auto operator<=>(const Architecture&, const Architecture&) = default;
};

/// One version of a file's device code that a build puts in the program.
struct CodeImage {
  Architecture source;  ///< What `__CUDA_ARCH__` says.
  Architecture target;  ///< What it runs on.
  bool is_ptx = false;  ///< The driver compiles it, so it runs on later GPUs too.
};

/// By name. One without a value is not defined.
using Macros = std::map<std::string, std::optional<std::string>>;

/// What a user's flags say about the meaning of the source. Everything else is left out, so no
/// flag can load a plugin, run a tool or write a file.
struct Flags {
  /// The compiler that takes the flags. Without a command, it is nvcc if one of them is nvcc's.
  CompilerFamily driver = CompilerFamily::Unknown;
  std::string host_compiler;  ///< Empty for the default one.

  std::vector<std::string> preprocessor;  ///< Search paths, macros and forced includes, for Clang.
  std::vector<std::string> dialect;       ///< Other flags, for Clang.
  std::string c_standard;                 ///< Empty for the compiler's default.
  std::string cxx_standard;
  std::optional<Language> language;  ///< From `-x`.
  /// What the host compiler predefines for flags that Clang is not given, such as `-O2`.
  Macros host_macros;
  bool openmp = false;

  std::optional<std::filesystem::path> cuda_path;
  std::set<Architecture> architectures;
  std::string architecture_group;  ///< `all`, `all-major` or `native`, in place of a list.
  /// What is built of `architectures`. One that has no entry is built in both forms.
  std::vector<CodeImage> images;
  std::optional<unsigned> most_registers;  ///< For a thread.
  bool builds_cxx_as_cuda = false;
  bool relocatable = false;
  bool whole_program = false;
  bool extended_lambdas = false;
  bool relaxed_constexpr = false;
  bool device_debug = false;
  bool device_optimised = false;
  bool per_thread_stream = false;

  bool openmp_on_gpu = false;  ///< Where `openmp` is set too.
  /// It is spelled as GCC does, which offloads if it was installed with an offload compiler.
  bool openmp_may_offload = false;
  bool offload_in_doubt = false;  ///< `openmp_on_gpu` was set for that reason alone.
  bool openacc_on_gpu = false;
  bool names_offload_architecture = false;
  bool offload_disabled = false;
  bool offloads_with_gcc = false;
  bool offloads_with_nvhpc = false;
  bool unified_memory = false;  ///< Directives use the host's data where it lies.
  /// With these the compiler puts code or data on the GPU that no directive names.
  std::vector<std::string> offloading;
  std::vector<std::string> unknown;  ///< They may or may not change the source's meaning.
  bool for_windows = false;          ///< From the request; no flag sets it.
  /// Likewise, the capability of the GPU that the code is read for, where that makes a difference.
  std::optional<unsigned> capability;
};

/// The command's flags as its compiler reads them, then `more`, whose spelling may be any
/// compiler's and whose paths start at the working directory. Relative paths start at that of the
/// last `-working-directory` before them, if there is one. Throws `InputError`.
Flags read_flags(const SourceCommand& command, std::span<const std::string> more = {});

}  // namespace vramfit
