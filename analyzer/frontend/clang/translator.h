#pragma once

#include <map>

#include "analyzer/frontend/clang/translate.h"

namespace vramfit {

/// Gets the translations of one request: from the cache, or else from child processes.
class Translator {
 public:
  struct Job {
    const Source* source = nullptr;
    DevicePass pass = DevicePass::None;
    friend auto operator<=>(const Job&, const Job&) = default;
  };

  Translator(const CompileRequest& request, FileView& files);

  /// Null unless the job was run, or is in the cache.
  const Translation* find(const Job& job);
  /// What the translations so far depend on, and all else that was read for them.
  Dependencies dependencies();
  /// Afterwards `find` has each of them.
  void run(std::span<const Job> jobs);
  [[nodiscard]] const ClangEnvironment& environment() const { return environment_; }

 private:
  [[nodiscard]] Cache::Key key_of(const Job& job) const;
  /// Returns the jobs that crashed.
  std::vector<Job> run_afresh(std::span<const Job> jobs, const Workshop& workshop);

  const CompileRequest& request_;
  FileView& files_;
  ClangEnvironment environment_;
  std::optional<Cache> cache_;
  std::map<Job, std::optional<Translation>> known_;
  size_t runs_ended_ = 0;
  size_t runs_planned_ = 0;
};

}  // namespace vramfit
