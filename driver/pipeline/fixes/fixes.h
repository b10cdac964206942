#pragma once

// A fix is shown only once the program has been compiled and analysed again with it, in memory,
// and has lost the finding without gaining one.
//
//   cudaMallocHost(&staging, bytes);
//   cudaFree(staging);   // The rule's `Remedy` names `cudaFreeHost`, and the `Fix` replaces a
//   word.

#include <functional>
#include <map>
#include <span>
#include <string>

#include "driver/pipeline/selection.h"

namespace vramfit::pipeline {

/// Fills in `Finding::fix`. `origins` has an entry for each result.
void add_fixes(std::span<Result> results, std::span<const std::optional<ResultOrigin>> origins,
               const Request& request, Monitor& monitor);

/// The same for findings that no result holds yet. `check` gives those of the edited program.
void add_fixes(Findings& findings, const Job& job,
               const std::function<Findings(const Program&)>& check, Monitor& monitor);

/// Adds the edits of `fix` that `edits` lack, and keeps them in order. Where two overlap, it
/// returns false and adds none.
bool merge_edits(const Fix& fix, std::vector<TextEdit>& edits);

/// The new content of each file, by its real path. Line endings and a byte order mark stay.
/// Throws `InputError` where a file cannot be read, or has changed since the edits were written.
std::map<FilePath, std::string> edited_files(const std::vector<TextEdit>& edits);

}  // namespace vramfit::pipeline
