#pragma once

#include "verifier/replay/gpu.h"

namespace vramfit::verifier {

/// Makes the GPU current and creates its context. Throws `InputError`.
Card open_card(unsigned ordinal);

}  // namespace vramfit::verifier
