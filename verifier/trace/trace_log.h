#pragma once

#include "verifier/trace/recording.h"

namespace vramfit::verifier {

/// Fills in all but the product and the ending. The card's figures still include the context and
/// other processes. Throws `InputError`.
Recording read_trace_log(const std::filesystem::path& log);

}  // namespace vramfit::verifier
