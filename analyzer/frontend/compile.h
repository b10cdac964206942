#pragma once

// From source files to a `Program`. Clang reads each file as the build's own compilers would, in a
// child process and with a cache; no compiler that the build names is run.
//
//   CompileRequest request;
//   request.files = {"main.cpp", "solver.cu"};
//   request.flags = {"-Iinclude", "-DNDEBUG"};
//   const Program program = compile(request);
//
// command/ reads flags and finds toolchains, clang/ runs Clang, repair/ deals with its errors,
// annotate/ stores in the IR what only the syntax tree knows, kernels/ sizes kernels as a
// compiler would, and cache/ keeps the results.

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/frontend/command/source_command.h"
#include "analyzer/program/program.h"

namespace vramfit {

/// For each path that a compilation looked at, what it found there.
using FileStates = std::map<std::string, std::string>;

struct CompileRequest {
  std::vector<std::filesystem::path> files;
  std::vector<SourceCommand> commands;  ///< More files, after `files`.
  /// In any compiler's spelling, for every file. They follow a command's own, and start at the
  /// working directory.
  std::vector<std::string> flags;
  /// Leaves out device code, so that the program says nothing of what its kernels take.
  bool is_host_only = false;
  bool for_windows = false;  ///< Gives `long` 32 bits, and defines MSVC's macros.
  /// Of the target GPU: 86 for 8.6. It picks the device code that the driver would load.
  std::optional<unsigned> capability;
  std::optional<std::filesystem::path> cuda_path;
  /// Where to look for `ptxas`, ahead of the environment. No file of a project may decide this.
  std::optional<std::filesystem::path> trusted_cuda_path;
  std::optional<std::filesystem::path> cache_dir;  ///< Empty turns the cache off.
  unsigned jobs = 0;                               ///< Zero is one for each core.
  /// Bitcode whose definitions are linked in where the program needs them and has none.
  std::vector<std::string_view> libraries;
  /// Contents that stand in for the disk's, by absolute path. An empty entry hides the file.
  std::map<std::filesystem::path, std::optional<std::string>> overlay;
  std::vector<Omission> omissions;  ///< Parts of the program that are not among its files.
  /// Called as each run of Clang ends, with the file's name. What is cached needs no run.
  std::function<void(size_t done, size_t total, const std::string& file)> progress;
  /// Told by `compile` all that its program depends on. See memo.h.
  std::function<void(const FileStates&)> on_read;
};

/// What a linker and a build tool would know of one file's host code. Symbols are mangled.
struct FileSummary {
  std::optional<std::string> failure;  ///< Why the file did not compile. The rest is then empty.
  std::vector<std::string> strong;     ///< Defined here, and an error to define elsewhere.
  std::vector<std::string> weak;       ///< Defined here, and perhaps elsewhere: inline, templates.
  std::vector<std::string> needed;     ///< Used and not defined here.
  /// The headers that were read, but for the compiler's and CUDA's. Absolute and normal.
  std::vector<std::filesystem::path> includes;
};

/// The headers that a file may include, but for the compiler's and CUDA's.
struct IncludeScan {
  std::vector<std::filesystem::path> includes;  ///< Absolute and normal.
  /// The names, as written, that no folder of the file's own flags holds: the system's headers,
  /// and those that were deleted or are not yet generated.
  std::vector<std::string> not_found;
  /// False where a macro names a header, or the file or its flags cannot be read.
  bool is_complete = true;
};

/// vramfit's folder in the user's cache. Empty where the user has none.
std::optional<std::filesystem::path> default_cache_dir();

/// Throws `InputError` where there is nothing to analyse.
Program compile(const CompileRequest& request);

/// One for each of `files`, then `commands`, which need not be one program and are not Fortran. It
/// compiles their host code and leaves it in the cache for `compile`. Throws `InputError` only
/// without CUDA's headers.
std::vector<FileSummary> summarise(const CompileRequest& request);

/// Compiles host and device code into the cache, all at once. The files need not be one program,
/// and those that cannot be read are skipped. Throws `InputError` only without CUDA's headers.
void fill_cache(const CompileRequest& request);
/// The same for two requests side by side, as for one file before and after a change. It leaves any
/// error to `compile`.
void fill_cache(const CompileRequest& one, const CompileRequest& other);

/// One for each of `files`, then `commands`, in well under a millisecond each. It reads
/// `#include` lines alone and follows every branch of an `#if`, so it may name too many.
std::vector<IncludeScan> scan_includes(const CompileRequest& request);

}  // namespace vramfit
