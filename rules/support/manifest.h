#pragma once

#include <optional>

#include "analyzer/expr/witness.h"
#include "analyzer/footprint/footprint.h"

namespace vramfit {

/// Whether the world outside the program decides it, so that it can go either way.
bool is_external(const Cause& cause);

/// The value that was never set, if `size` depends on one.
std::optional<CauseId> unset_value_in(const Expr& size, const Footprint& footprint);

/// How a fault in a library's call comes about.
struct Manifest {
  bool is_always = false;  ///< In every run that gets there.
  Assignment values{};     ///< Those that lead there, and decide it.
};

/// Whether a caller can make `fault` hold in a run in which `reached` does, at values that the
/// code's own checks accept and at which `usual` holds too. Empty where that rests on something
/// that the analysis does not know.
std::optional<Manifest> find_manifest(const Footprint& footprint, const Expr& reached,
                                      const Expr& fault, const Expr& usual = 1);

}  // namespace vramfit
