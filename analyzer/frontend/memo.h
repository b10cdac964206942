#pragma once

// Keeps what was worked out from a compilation, for as long as none of the files that it read
// changes.
//
//   const Memo memo(sources, {"what", "and how"});
//   if (const auto parts = memo.find()) return parts->front();
//   const auto read = note_reads(sources);
//   memo.store(*read, {work_out(compile(sources))});

#include <memory>

#include "analyzer/frontend/compile.h"

namespace vramfit {

/// Collects what the compilations of `sources` and of its copies read.
std::shared_ptr<const FileStates> note_reads(CompileRequest& sources);
/// Adds a path that the analysed program is about to look at.
void note_input(const CompileRequest& sources, const std::filesystem::path& path);
/// Words that stand for the files of `sources`, and for how they are compiled.
std::vector<std::string> words_for(const CompileRequest& sources);

class Memo {
 public:
  /// `key` is all else that the result depends on, but for this program and its environment. A word
  /// that names a file stands for its content too. `sources` must outlive the memo.
  Memo(const CompileRequest& sources, std::vector<std::string> key);

  [[nodiscard]] std::optional<std::vector<std::string>> find() const;
  void store(const FileStates& read, const std::vector<std::string>& parts) const;

 private:
  const CompileRequest& sources_;
  std::vector<std::string> key_;
};

}  // namespace vramfit
