#pragma once

#include <string>
#include <string_view>

#include "rules/rule.h"

// Users store fingerprints, so what goes into one must never change.
namespace vramfit {

/// Sixteen hexadecimal digits, the same on every machine and in every release.
std::string stable_hash(std::string_view text);

/// What a text has in backquotes: the names in a phrase that comes without a list of them.
std::vector<std::string> quoted_names(std::string_view text);
/// Fills in `Finding::function` where it is empty and the footprint has the place.
void note_functions(const Footprint& footprint, Findings& findings);

/// Gives each finding `IDENTITY:N`. The identity stands for the rule and, as its scope says, for
/// the device, the function and the names. `N` counts those of one identity and file, from the top.
void add_fingerprints(const Footprint& footprint, const Target& target, Findings& findings);
std::string_view identity_of(std::string_view fingerprint);

}  // namespace vramfit
