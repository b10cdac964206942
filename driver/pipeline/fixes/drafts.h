#pragma once

// Edits that may remove a finding, the likeliest first. They are written from tokens alone, so each
// keeps to plain shapes of code, and none is shown before fixes.h has tried it.

#include "driver/pipeline/fixes/source_text.h"

namespace vramfit::pipeline {

using Drafts = std::vector<Fix>;

// In release_drafts.cpp.
Drafts scope_releases(const SourceText& source, SourceText::Index request, const Remedy& remedy);
Drafts member_releases(const SourceText& source, SourceText::Index inside, const Remedy& remedy);
Drafts other_releases(const SourceText& source, SourceText::Index call, const Remedy& remedy);

// In size_drafts.cpp.
Drafts wider_sizes(const SourceText& source, SourceText::Index operation);

/// The name in the local variable's declaration that is in force at `use`.
std::optional<SourceText::Index> declaration_of(const SourceText& source, std::string_view name,
                                                SourceText::Index use);

}  // namespace vramfit::pipeline
