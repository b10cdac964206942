#pragma once

// A model says what a library function does, in place of its body. It is one function of a `Call`
// and one row in the table of its API family. It records events that name no vendor, gives a range
// or an unknown value with a cause where it cannot be exact, and never reports a finding.
//
//   void get_count(Call& call) {
//     call.store(call.arg(0), Value::known(call.target().gpus), 4);
//     succeed(call);
//   }
//   constexpr Row rows[] = {{"cudaGetDeviceCount|cuDeviceGetCount", 1, get_count}};
//
// Logic that loops or calls back into the program is plain C++ under `bodies`, built to bitcode.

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
