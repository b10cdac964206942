#pragma once

#include "verifier/trace/recording.h"

namespace vramfit::verifier {

/// For each caller, the entry of `plan.requests` that it is, if any. Lines decide where the program
/// has them, and otherwise the order and the sizes of the requests.
std::vector<std::optional<std::size_t>> match_callers(const plan::Plan& plan,
                                                      std::span<const Caller> callers);

}  // namespace vramfit::verifier
