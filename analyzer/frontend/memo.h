#pragma once

// Keeps what was worked out from a compilation, for as long as none of the files that it read
// changes.
//
//   const Memo memo(sources, {"what", "and how"});
//   if (std::optional<std::string> text = memo.find()) return *text;
//   sources.on_read = [&](const FileStates& more) { read.insert(more.begin(), more.end()); };
//   memo.store(read, work_out(compile(sources)));

#include "analyzer/frontend/compile.h"

namespace vramfit {

class Memo {
 public:
  /// `key` is all else that the result depends on, but for this program and its environment. A word
  /// that names a file stands for its content too. `sources` must outlive the memo.
  Memo(const CompileRequest& sources, std::vector<std::string> key);

  [[nodiscard]] std::optional<std::string> find() const;
  void store(const FileStates& read, std::string_view text) const;

 private:
  const CompileRequest& sources_;
  std::vector<std::string> key_;
};

}  // namespace vramfit
