#pragma once

#include "verifier/json_file.h"
#include "verifier/recording.h"

namespace vramfit::verifier {

/// A caller's counts and sizes.
Json tally_json(const Caller& caller);
Json recording_json(const Recording& recording);

}  // namespace vramfit::verifier
