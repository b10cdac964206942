#pragma once

#include <string>
#include <string_view>

namespace vramfit::models {

/// The name under which the tables know a function.
///
/// A C function loses the affixes that headers add: `cuMemAlloc_v2` is `cuMemAlloc`. A function of
/// the C++ library keeps its parameters and loses its result, its template arguments and its ABI
/// tags, and `*` reads ` ptr`: `std::operator<<(std::basic_ostream&, char const ptr)`. Any other
/// C++ function keeps its symbol.
std::string lookup_name(std::string_view symbol, std::string_view signature);

}  // namespace vramfit::models
