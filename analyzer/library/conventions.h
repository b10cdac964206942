#pragma once

// C has no constructors and destructors, so only a function's name says that it is meant as one.

#include <string_view>

namespace vramfit {

/// Such as `plan_create` and `initBuffers`, which are called once for an object.
bool is_named_as_setup(std::string_view name);
/// Such as `plan_destroy` and `freeAll`.
bool is_named_as_cleanup(std::string_view name);
/// Whether the two start with the same word, or differ only in the words above.
bool are_named_alike(std::string_view setup, std::string_view cleanup);

}  // namespace vramfit
