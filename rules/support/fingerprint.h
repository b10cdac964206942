#pragma once

#include <string>
#include <string_view>

#include "rules/rule.h"

// Users store fingerprints, so what goes into one must never change.
namespace vramfit {

/// Sixteen hexadecimal digits, the same on every machine and in every release.
std::string stable_hash(std::string_view text);

/// Whether the rule is about a sum, so that the line it points at moves with the sizes.
[[nodiscard]] bool is_about_whole_program(std::string_view rule);
/// What a message has in backquotes.
std::string names_in(std::string_view message);

/// Gives each finding `IDENTITY:N`. The identity stands for the rule, the function and the names,
/// and for a limit also the device. `N` counts those of one identity and file, from the top.
void add_fingerprints(const Footprint& footprint, const Target& target, Findings& findings);
std::string_view identity_of(std::string_view fingerprint);

}  // namespace vramfit
