#pragma once

#include <string>

#include "rules/rule.h"

namespace vramfit {

/// The user's name for what a site allocates, in backquotes, or else the call's.
std::string subject(const Site& site);
/// The same name for `Finding::names`. Empty where the site has none.
std::vector<std::string> names_of(const Site& site);
/// How much memory the target's card has, and how that is known.
std::string memory_note(const DeviceProfile& device);
/// The smallest built-in device that holds the program, as the end of a piece of advice.
std::string larger_card_advice(const RuleInput& input);
/// For each line that takes memory of this kind, its largest request. Largest first.
std::vector<Buffer> largest_requests(const RuleInput& input, Space space);
/// Adds the place of each buffer, as "`u` holds 8.0 GiB" with `verb` in the middle.
void add_buffers(const RuleInput& input, std::span<const Buffer> buffers, std::string_view verb,
                 std::vector<Related>& related);
/// The other calls in user code on the way to `site`, innermost first.
void add_path(const Site& site, std::vector<Related>& related);

}  // namespace vramfit
