#pragma once

#include "driver/changes/compare/site_pairs.h"
#include "report/result/result_outline.h"

// What is the same thing on both sides of a change. Lines and files only break ties.
namespace vramfit::changes {

Pairing<ProgramOutline> match_programs(const std::vector<ProgramOutline>& base,
                                       const std::vector<ProgramOutline>& head);
Pairing<SiteOutline> match_sites(const std::vector<SiteOutline>& base,
                                 const std::vector<SiteOutline>& head);
Pairing<Finding> match_findings(const Findings& base, const Findings& head);

}  // namespace vramfit::changes
