#pragma once

#include <initializer_list>

#include "rules/rule.h"

// What the rules about the limits of device code have in common.
namespace vramfit {

/// The likely and the certain ones. A merely possible breach affects only the verdict.
std::vector<Breach> likely_breaches(const RuleInput& input,
                                    std::initializer_list<LimitCheck::Kind> kinds);
/// Located at the launch or the call, with a severity by how sure the breach is.
/// `origin` and `earlier` say what those places of the check are, where it has them.
Finding finding_for(const RuleInput& input, const Breach& breach, std::string_view origin,
                    std::string_view earlier);
/// The lowest value of an amount.
Bytes lowest_bytes(const Expr& amount);
/// "49152 bytes (48.0 KiB)".
std::string in_exact_bytes(Bytes bytes);

}  // namespace vramfit
