#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/footprint/footprint.h"
#include "analyzer/program/program.h"

namespace vramfit {

/// What the user says that a function without a body does.
struct DeclaredFunction {
  enum class Role : std::uint8_t { Harmless, Allocates, Releases };

  /// With its namespaces and classes, and without parameters. `*` and `?` are wildcards.
  std::string name;
  Role role = Role::Harmless;
  Space space = Space::Device;
  /// The argument that a new allocation is stored through, or that is released. Empty for the
  /// result.
  std::optional<unsigned> pointer{};
  std::vector<unsigned> sizes{};  ///< The arguments whose product is the size.
};

/// Makes the program's undefined functions do what `declared` says. An allocator or a release comes
/// before a harmless function, and those of well-known host libraries are harmless unasked. Throws
/// `InputError` where a function lacks such parameters.
///
/// An allocator calls `__vramfit_allocate.SYMBOL(bytes, space, pointer or -1, sizes...)`, and a
/// release
/// `__vramfit_release.SYMBOL(block, space)`.
void declare_functions(const Program& program, std::span<const DeclaredFunction> declared);

}  // namespace vramfit
