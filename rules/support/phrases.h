#pragma once

#include <string>

#include "rules/rule.h"

namespace vramfit {

/// The user's name for what a site allocates, in backquotes, or else the call's.
std::string subject(const Site& site);
/// How much memory the target's card has, and how that is known.
std::string memory_note(const DeviceProfile& device);
/// The smallest built-in device that holds the program, as the end of a piece of advice.
std::string larger_card_advice(const RuleInput& input);
/// For each line that takes memory of this kind, one block of its largest request. Largest first.
std::vector<Buffer> largest_requests(const RuleInput& input, Space space);
/// The other calls in user code on the way to `site`, innermost first.
void add_path(const Site& site, std::vector<Related>& related);

}  // namespace vramfit
