#pragma once

// The parts of a demangled C++ signature, such as `void grid::fill<float>(float*) const`.

#include <string>
#include <string_view>

namespace vramfit {

/// All before the last list of parameters. The name may hold parentheses too, as in `operator()`.
std::string_view without_parameters(std::string_view signature);
/// And without ABI tags.
std::string without_template_arguments(std::string_view signature);

}  // namespace vramfit
