#pragma once

#include <string>

#include "rules/rule.h"

namespace vramfit {

/// The user's name for what a site allocates, in backquotes, or else the call's. Where its line
/// allocates for several owners, that is its owner's.
std::string subject(const Site& site, const Footprint& footprint);
/// The name at the allocation, for `Finding::names`. Empty where the site has none.
std::vector<std::string> names_of(const Site& site);
/// "11.9 MiB (12500000 bytes)", or "4*n bytes".
std::string amount_text(const Expr& bytes, const Footprint& footprint);
/// "`rows` = 3, `cols` = 4 and `mask` null", for the inputs among `values`.
std::string values_text(const Assignment& values, const Footprint& footprint);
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
/// `finding`, placed at `site`, with its names and the way to it.
Finding about_site(const Site& site, Finding finding);
/// Places `finding` at the first of `buffers`, and lists them all.
void point_at_largest(const RuleInput& input, std::span<const Buffer> buffers, Finding& finding);

/// The end of some bounds that is held against a limit.
struct Need {
  Bytes bytes;
  std::string text;  ///< With "at least" or "up to", unless it is exact.
};
/// The upper end, unless the lower passes `limit` or the upper says nothing.
Need need_of(const ByteBounds& bounds, Bytes limit, bool open_ended);

}  // namespace vramfit
