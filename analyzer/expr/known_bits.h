#pragma once

#include <cstdint>

#include "analyzer/expr/expr.h"

namespace vramfit {

/// The low 64 bits that are the same in every run. Bit-fields and flag words need them, since they
/// share a word with bits that are unknown.
struct KnownBits {
  std::uint64_t zeros = 0;
  std::uint64_t ones = 0;
};

KnownBits known_bits(const Expr& expr);

}  // namespace vramfit
