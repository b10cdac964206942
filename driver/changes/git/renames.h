#pragma once

#include <span>

#include "driver/changes/git/source_edits.h"

namespace vramfit::changes {

/// `files`, with each name that the change seems to replace throughout already replaced in the old
/// text. An edit can then be undone without all the others that use the name. Empty where there
/// is no such name.
std::vector<ChangedFile> with_names_renewed(std::span<const ChangedFile> files, const Edits& edits);

}  // namespace vramfit::changes
