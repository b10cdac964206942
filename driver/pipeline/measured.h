#pragma once

#include "driver/pipeline/analysis.h"

namespace vramfit::pipeline {

/// Reads the file of `--measured`, and checks that its run ended well. Throws `InputError`.
std::shared_ptr<const verifier::Recording> read_measurement(const std::filesystem::path& file);
std::vector<std::string> arguments_of(const verifier::Recording& recording);
/// Narrows what `result` leaves open to what the request's trace shows. Throws `InputError` where
/// the trace is of another run.
void fill_in(Result& result, const Job& job);

}  // namespace vramfit::pipeline
