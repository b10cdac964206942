#pragma once

#include "driver/changes/reach/change_reach.h"
#include "driver/pipeline/repository.h"

namespace vramfit::pipeline {

/// What a change makes it necessary to analyse, worked out from the text alone.
class ChangeScope {
 public:
  /// Without a revision, the named files count as changed throughout.
  ChangeScope(const Request& request, Repository& repository, const changes::Revision* revision,
              const changes::Edits* edits);

  /// Whether the change cannot affect memory.
  [[nodiscard]] bool is_empty() const { return files_.empty(); }
  /// Whether both sides are analysed with a setting that the change brings.
  [[nodiscard]] bool changes_settings() const { return changes_settings_; }
  changes::ChangeReach& reach();
  /// The request for the programs that the change reaches. It adds notes on those left out.
  Request narrowed(std::vector<std::string>& notes);

 private:
  void choose_programs(Request& request, std::vector<std::string>& notes);
  bool can_have_peak(const project::FileIds& members);

  const Request& request_;
  Repository& repository_;
  const changes::Edits* edits_;
  std::set<FilePath> files_;  ///< Those that differ and may matter, as real paths.
  bool changes_settings_ = false;
  bool changes_inputs_ = false;
  std::optional<changes::ChangeReach> reach_;
};

}  // namespace vramfit::pipeline
