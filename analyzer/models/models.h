#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/exec/call.h"

namespace vramfit {

/// The model of a function, by its symbol and its demangled signature. A `ModelLookup`.
std::optional<Model> find_model(std::string_view symbol, std::string_view signature);

/// Bitcode with bodies for the library functions that are better followed than modelled.
std::vector<std::string_view> runtime_libraries();

}  // namespace vramfit
