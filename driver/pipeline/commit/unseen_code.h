#pragma once

#include "driver/changes/blame/size_cause.h"
#include "driver/pipeline/commit/function_check.h"

namespace vramfit::pipeline {

/// Holds the allocations that the changed text shows against those that the analysis saw.
class UnseenCode {
 public:
  /// `causes` is null where there is no base, and every line counts as changed.
  UnseenCode(const ChangeContext& context, changes::SizeCauses* causes)
      : context_(context), causes_(causes) {}

  /// `source` was compiled with `flags`. `owner` is any number of the caller's.
  void add(project::FileId source, std::span<const std::string> flags, const FunctionCheck& check,
           std::size_t owner);
  /// One for each file, with its owner.
  std::vector<std::pair<std::size_t, Finding>> findings() const;

 private:
  struct Doubt {
    project::Lines lines;
    std::string reason;
    std::size_t owner;
  };

  std::string why_unseen(const project::Conditions& conditions, const FunctionCheck& check,
                         const changes::Reached& function, project::Lines lines);
  void add_dropped_lines(const FunctionCheck& check, std::size_t owner);
  bool was_compiled(const FunctionCheck& check, const changes::Reached& function);

  const ChangeContext& context_;
  changes::SizeCauses* causes_;
  std::map<project::FileId, std::map<unsigned, Doubt>> doubts_;
  std::map<project::FileId, std::set<unsigned>> seen_;
};

Finding not_analysed_finding(Location where, std::string message, std::string help = "");
/// For a file of `program` with GPU code that did not compile, or whose allocations are all off.
std::optional<Finding> unseen_file(const SourceCommand& command, const CompileRequest& sources,
                                   const Program& program);

}  // namespace vramfit::pipeline
