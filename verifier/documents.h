#pragma once

#include "verifier/replay/judgement.h"
#include "verifier/replay/probe.h"
#include "verifier/trace/trace_comparison.h"

// What the verifier prints.
namespace vramfit::verifier {

struct Replayed {
  Prediction prediction;
  std::vector<Observation> observations;  ///< Empty where the program could not be analysed.
  Judgement judgement;
};

struct Traced {
  Prediction prediction;
  Recording recording;
  Comparison comparison;
};

std::string to_text(std::span<const Replayed> programs);
std::string to_json(std::span<const Replayed> programs);
std::string to_text(const Traced& traced);
/// Holds the recording, for `compare` and `--measured`.
std::string to_json(const Traced& traced);
std::string to_text(const Probe& probe);
/// A device profile.
std::string to_json(const Probe& probe);

/// Reads back what `to_json` wrote of a replay. Throws `InputError`.
std::vector<Judgement> read_judgements(const std::filesystem::path& file);

}  // namespace vramfit::verifier
