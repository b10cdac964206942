#pragma once

#include "driver/changes/compare/compare.h"
#include "driver/changes/git/source_edits.h"

namespace vramfit::changes {

struct BlameRequest {
  const Edits& edits;
  /// The same without those that only replace a name throughout. It has none if no name is.
  const Edits& apart_from_renames;
  /// Whether the program reads this file.
  std::function<bool(const std::filesystem::path&)> reads;
  /// Analyses the program with these contents. Empty where it then does not compile as well.
  std::function<std::optional<ProgramSummary>(const Overlay&)> rerun;
  unsigned most_runs = 0;
  project::GrowthThreshold threshold;
};

/// Such as "this line was `n = 4;`".
std::string what_happened(const Edit& edit, const Edits& edits);

/// Without an analysis: moves a fault to the release that was taken away, if there is one.
void place_by_text(const Edits& edits, Finding& fault);

/// Moves each new error and warning among `findings` to the edit that caused it, which it finds by
/// undoing edits and analysing again. Its former place becomes its first related one.
void place_on_causes(const ProgramReview& program, const BlameRequest& request, Findings& findings);

}  // namespace vramfit::changes
