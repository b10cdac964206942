#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include "analyzer/frontend/command/source.h"

namespace vramfit {

/// The large libraries that a file includes.
struct Libraries {
  /// Each stands for those before it too.
  enum class Level : std::uint8_t { None, Standard, Streams, Thrust };

  Level level = Level::None;
  std::vector<std::string> toolkit_headers;  ///< The slow ones that `level` does not bring.

  [[nodiscard]] bool empty() const { return level == Level::None && toolkit_headers.empty(); }
};

/// Follows `#include` lines without a preprocessor, and reads each header once.
class IncludeScanner {
 public:
  explicit IncludeScanner(FileView& files) : files_(files) {}

  IncludeScan scan(const Source& source);
  /// Whether the file, or a header of its own, has the word `__global__`.
  bool mentions_kernels(const Source& source);
  /// The same for OpenMP's `target`.
  bool mentions_target_directives(const Source& source);
  /// Empty where the file sets a macro that they read.
  Libraries libraries_of(const Source& source);
  /// How much of the file's start is worth precompiling: up to the last `#include`, before any
  /// body, that leads to a library header which is not yet `known`.
  size_t preamble_size(const Source& source, llvm::StringSet<> known);

 private:
  struct Include {
    std::string name;
    bool is_angled = false;
    bool is_next = false;
    size_t end = 0;  ///< Where the next line starts.
  };
  struct Outline {
    std::vector<Include> includes;
    bool is_complete = true;
    bool mentions_kernels = false;
    bool mentions_target = false;
    bool configures_libraries = false;
  };
  class Walk;

  static Outline outline_of(llvm::StringRef text);
  const Outline& header(const std::string& path);

  FileView& files_;
  llvm::StringMap<Outline> headers_;
};

}  // namespace vramfit
