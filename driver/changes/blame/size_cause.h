#pragma once

#include "driver/changes/reach/change_reach.h"

namespace vramfit::changes {

/// Finds the edit that a call's size comes from, by the names in the text and with no analysis.
class SizeCauses {
 public:
  SizeCauses(project::SourceMap& map, const Edits& edits, const ChangeReach& reach);

  /// The edit in one of the calls themselves. Null where there is none.
  const Edit* in_calls(std::span<const project::FileLine> calls);
  /// That, or else the nearest edit among the variables, constants and functions that they use.
  const Edit* behind(std::span<const project::FileLine> calls);
  /// Of one statement, from its start to the call in it.
  const Edit* behind(project::FileId file, project::Lines lines) {
    return behind(std::array{project::FileLine{file, lines.last}, project::FileLine{file, lines.first}});
  }

 private:
  struct Statement {
    project::FileId file;
    std::span<const project::Word> words;
  };

  Statement statement_at(const project::FileLine& place);
  std::vector<Statement> assignments_before(const Statement& use, const Reached* function, std::string_view name);
  [[nodiscard]] const Edit* edit_in(const Statement& statement) const;

  project::SourceMap& map_;
  const ChangeReach& reach_;
  std::map<std::pair<project::FileId, unsigned>, const Edit*> edits_;
};

}  // namespace vramfit::changes
