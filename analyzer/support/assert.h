#pragma once

#include <source_location>

namespace vramfit {

[[noreturn]] void fail_assertion(const char* condition,
                                 std::source_location where = std::source_location::current());

}  // namespace vramfit

/// For what only a fault of vramfit can break. It is checked in builds that have the tests, which
/// define NDEBUG as LLVM's libraries do.
#define VRAMFIT_ASSERT(condition) \
  (!VRAMFIT_ASSERTIONS || (condition) ? void() : ::vramfit::fail_assertion(#condition))
