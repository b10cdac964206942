#include "verifier/replay/prediction.h"

#include "analyzer/plan/plan_json.h"
#include "analyzer/support/input_error.h"

namespace vramfit::verifier {
namespace {

using namespace plan;

std::string text_or_empty(const Json& object, const char* key) {
  return object.contains(key) && !object[key].is_null() ? object[key] : "";
}

Claim read_claim(const Json& finding) {
  Claim claim{
      finding.at("rule"), finding.at("severity"), finding.at("message"), {read_location(finding)}};
  for (const Json& related : read_list(finding, "related"))
    claim.places.push_back(read_location(related));
  return claim;
}

Prediction read_prediction(const Json& program) {
  Prediction prediction;
  prediction.name = program.at("name");
  prediction.scenario = text_or_empty(program, "scenario");
  prediction.verdict = program.at("verdict");
  prediction.failure = text_or_empty(program, "failure");
  const Json& target = program.at("target");
  prediction.device = target.at("device");
  prediction.os = target.at("os");
  prediction.memory = Bytes(read_number(target.at("memory").at("bytes")));
  const auto context = [&](const char* key) {
    return Bytes(read_number(target.at("context").at(key)));
  };
  prediction.context = context("bytes");
  prediction.contexts = {context("low"), context("high")};
  prediction.is_typical = target["memory"].at("low") != target["memory"].at("high");
  for (std::size_t i = 0; i < prediction.peaks.size(); ++i)
    prediction.peaks.at(i) = read_bounds(program.at("peak").at(peak_names.at(i)));
  prediction.assumptions = read_list(program, "assumptions");
  prediction.total = read_bounds(program.at("total").at("device"));
  for (const Json& finding : read_list(program, "findings"))
    prediction.claims.push_back(read_claim(finding));
  prediction.plan = read_plan(program.at("plan"));
  return prediction;
}

}  // namespace

Peak peak_of(Memory memory) {
  constexpr std::array peaks{Peak::Device, Peak::Device, Peak::Arrays, Peak::Managed, Peak::Pinned};
  return memory < Memory::Library ? peaks.at(static_cast<unsigned>(memory)) : Peak::Library;
}

std::vector<Prediction> read_predictions(const std::filesystem::path& file) {
  std::vector<Prediction> predictions;
  read_json_file(file, "a result of `vramfit check --format json`", [&](const Json& root) {
    for (const Json& program : read_list(root, "programs"))
      predictions.push_back(read_prediction(program));
    if (predictions.empty()) throw InputError("it holds no program");
  });
  return predictions;
}

}  // namespace vramfit::verifier
