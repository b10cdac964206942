#pragma once

#include "verifier/gpu.h"

namespace vramfit::verifier {

/// Makes the GPU current and creates its context. Throws `InputError`.
Card open_card(unsigned ordinal);

}  // namespace vramfit::verifier
