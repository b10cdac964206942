#pragma once

#include "analyzer/frontend/cache/cache.h"
#include "analyzer/frontend/clang/clang_run.h"
#include "analyzer/frontend/command/clang_command.h"
#include "analyzer/frontend/command/include_scanner.h"

namespace vramfit {

/// Spares one compilation the reading of headers, which is most of its work. The *prelude* is what
/// every CUDA file starts with, and the usual headers of the large libraries that a file uses; a
/// *preamble* is the start of one file, on top of that. It must outlive the compilations that it
/// gives.
class PrecompiledHeaders {
 public:
  PrecompiledHeaders(const Source& source, const ClangEnvironment& environment, const Cache& cache,
                     FileView& files)
      : source_(source), environment_(environment), cache_(cache), files_(files) {}

  /// Empty where none can be had.
  std::optional<Compilation> with_prelude(const Compilation& plain, const Libraries& libraries);
  /// `base` is from `with_prelude`. Empty where no preamble pays, or can be had.
  std::optional<Compilation> with_preamble(const Compilation& base, bool may_build);

 private:
  [[nodiscard]] Cache::Key key_of(const char* kind, Cache::Key key, DevicePass pass) const;
  [[nodiscard]] CacheEntry build(const Cache::Key& key, const Compilation& compilation) const;
  [[nodiscard]] std::optional<CacheEntry> prelude_for(Source empty, DevicePass pass,
                                                      const Libraries& libraries) const;

  const Source& source_;
  const ClangEnvironment& environment_;
  const Cache& cache_;
  FileView& files_;
  std::optional<CacheEntry> prelude_;
  std::optional<CacheEntry> preamble_;
};

}  // namespace vramfit
