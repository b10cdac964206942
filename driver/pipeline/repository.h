#pragma once

#include <memory>

#include "analyzer/support/child.h"
#include "driver/pipeline/request.h"
#include "driver/project/setup/guessed_flags.h"

namespace vramfit::pipeline {

/// The git repository that a request lies in, and how its files would be compiled.
class Repository {
 public:
  explicit Repository(const Request& request) : request_(request) {}

  /// Of the files that git tracks or would, in submodules too, and the headers of build folders.
  project::SourceMap& map();
  project::GuessedFlags guess(project::FileId source);
  /// `flags`, and those that turn on `lines` where they are behind a macro that is off.
  GuessedCommand turning_on(project::FileId source, std::vector<std::string> flags,
                            std::span<const project::FileLine> lines);
  /// For named files that need a header from elsewhere in the repository, or whose GPU code is all
  /// switched off. The others are compiled as they are.
  std::map<FilePath, GuessedCommand> mend_named_files();

 private:
  const Request& request_;
  std::unique_ptr<project::SourceMap> map_;
  std::unique_ptr<ScratchFolder> scratch_;
};

/// Whether one of them lacks a header, or has all its GPU code switched off.
bool need_repository(std::span<const FilePath> files);

/// Where all the allocations of a source are behind a macro that `flags` leave off: those lines.
std::vector<project::FileLine> switched_off_allocations(project::SourceMap& map,
                                                        project::FileId source,
                                                        std::span<const std::string> flags);

}  // namespace vramfit::pipeline
