#pragma once

#include "verifier/trace/recording.h"

namespace vramfit::verifier {

/// Runs the program under the tracer. Throws `InputError`.
Recording trace(Invocation program, std::chrono::seconds time_limit);

}  // namespace vramfit::verifier
