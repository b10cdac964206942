#pragma once

#include "analyzer/plan/plan_json.h"
#include "verifier/trace/recording.h"

namespace vramfit::verifier {

/// A caller's counts and sizes.
Json tally_json(const Caller& caller);
Json recording_json(const Recording& recording);

}  // namespace vramfit::verifier
