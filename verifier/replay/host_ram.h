#pragma once

#include <optional>

#include "analyzer/support/bytes.h"

namespace vramfit::verifier {

/// How much may be page-locked: a quarter of the RAM that is free to this process, or what the user
/// allows, up to nine tenths of it.
Bytes pinned_cap(std::optional<Bytes> allowed);

}  // namespace vramfit::verifier
