#pragma once

#include <string>
#include <vector>

namespace vramfit {

/// C or C++ source that means on Linux what `text` means on Windows, where `long` has 32 bits.
/// Every token that stays keeps its offset, and a second pass changes nothing.
std::string with_narrow_long(const std::string& text);

/// Does the same to the values of `-D` among `Flags::preprocessor`.
void narrow_long_in_macros(std::vector<std::string>& flags);

}  // namespace vramfit
