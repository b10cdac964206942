#include "analyzer/plan/plan_json.h"
#include "analyzer/plan/planner.h"
#include "report/result/explanation_json.h"
#include "report/result/json_values.h"
#include "report/text/labels.h"

namespace vramfit {
namespace {

constexpr int schema = 1;

Json figure(const Figure& size) {
  return {{"bytes", size.bytes.count()},
          {"low", size.low.count()},
          {"high", size.high.count()},
          {"origin", to_string(size.origin)}};
}

Json buffer_json(const Buffer& buffer, const Footprint& footprint) {
  const Site& site = footprint.sites.at(buffer.site);
  const Json most = buffer.most_count ? Json(*buffer.most_count) : Json();
  return located({{"name", site.name},
                  {"size", site.size_text},
                  {"call", site.call},
                  {"space", to_string(buffer.space)},
                  {"count", {{"min", buffer.least_count}, {"max", most}}},
                  {"bytes", bounds(buffer.bytes)}},
                 site.where);
}

Json target_json(const Target& target) {
  return {{"device", target.device.name},
          {"gpus", target.gpus},
          {"os", to_string(target.os)},
          {"host_memory", target.host_memory ? Json(target.host_memory->count()) : Json()},
          {"memory", figure(target.device.memory)},
          {"context", figure(target.device.context)}};
}

Json input_json(const InputSummary& input) {
  constexpr std::array limits{"memory", "overflow", "program", "type"};
  const auto& fit = input.largest_fit;
  const auto& overflow = input.first_overflow;
  return located({{"name", input.name},
                  {"origin", input.origin},
                  {"value", number(input.value)},
                  {"default", number(input.initial)},
                  {"held", number(input.held)},
                  {"largest_fit", fit ? number(fit->value) : Json()},
                  {"limited_by", fit ? Json(limits.at(static_cast<unsigned>(fit->limit))) : Json()},
                  {"first_overflow", overflow ? number(overflow->value) : Json()}},
                 input.where);
}

Json size_json(const SizeFormula& size) {
  return located({{"name", size.site.name},
                  {"call", size.site.call},
                  {"space", to_string(size.space)},
                  {"formula", size.bytes}},
                 size.site.where);
}

Json peaks_json(const Result& result) {
  Json peaks;
  for (std::size_t i = 0; i < peak_kinds.size(); ++i) {
    const auto& [name, usage] = peak_kinds[i];
    peaks[name] = bounds((result.estimate.*usage).bytes);
    if (!result.formulas.peaks[i].empty()) peaks[name]["formula"] = result.formulas.peaks[i];
  }
  return peaks;
}

Json defaults_json(const std::optional<DefaultRun>& run) {
  if (!run) return {};
  Json defaults{{"verdict", to_string(run->verdict)}};
  for (std::size_t i = 0; i < peak_kinds.size(); ++i)
    defaults["peak"][peak_kinds[i].first] = bounds(run->peaks[i]);
  defaults["total"]["device"] = bounds(run->total);
  return defaults;
}

Json suppressed_json(const SuppressedFinding& suppressed) {
  Json object = finding_json(suppressed.finding);
  object["by"] = to_string(suppressed.by);
  return object;
}

Json verification_json(const std::optional<Verification>& verification) {
  if (!verification) return {};
  return {{"method", verification->method == Verification::Method::Replay ? "replay" : "trace"},
          {"gpu", verification->gpu},
          {"agrees", verification->agrees},
          {"rows", list(verification->rows,
                        [](const Verification::Row& row) {
                          return Json{{"what", row.what},
                                      {"predicted", bounds(row.predicted)},
                                      {"measured", row.measured.count()}};
                        })},
          {"notes", verification->notes}};
}

Json program_json(const Result& result) {
  const Estimate& estimate = result.estimate;
  Json program{{"name", result.name}, {"verdict", to_string(estimate.verdict)}};
  program["scenario"] = result.scenario.empty() ? Json() : Json(result.scenario);
  program["failure"] = result.failure.empty() ? Json() : Json(result.failure);
  program["target"] = target_json(result.target);
  program["inputs"] = list(result.formulas.inputs, input_json);
  program["peak"] = peaks_json(result);
  program["total"] = {{"device", bounds(estimate.total)}};
  program["at_peak"] = {
      {"gpu", estimate.gpu},
      {"buffers", list(estimate.live,
                       [&](const Buffer& each) { return buffer_json(each, result.footprint); })},
      {"overheads", list(estimate.overheads, [](const Overhead& each) {
         return Json{{"kind", to_string(each.kind)}, {"bytes", bounds(each.bytes)}};
       })}};
  program["sizes"] = list(result.formulas.sizes, size_json);
  program["formulas_hold"] = result.formulas.conditions;
  program["defaults"] = defaults_json(result.formulas.defaults);
  program["fits_on"] =
      list(result.devices_that_fit, [](const DeviceProfile& device) { return device.name; });
  program["assumptions"] = result.footprint.assumptions;
  program["findings"] = list(result.findings, finding_json);
  program["suppressed"] = list(result.suppressed, suppressed_json);
  program["sites"] = list(sites_of(result), site_json);
  program["verification"] = verification_json(result.verification);
  program["plan"] = plan::to_json(plan::make_plan(result.footprint, estimate, result.target));
  add_explanation(result, program);
  return program;
}

Json device_json(const DeviceProfile& device) {
  return {{"schema", schema},
          {"name", device.name},
          {"product", device.product},
          {"memory", figure(device.memory)},
          {"context", figure(device.context)},
          {"opencl",
           {{"largest_buffer", figure(device.opencl.largest_buffer)},
            {"address_space",
             device.opencl.address_space ? figure(*device.opencl.address_space) : Json()}}},
          {"properties", device.properties}};
}

std::string document(const char* key, Json items) {
  return json_text({{"schema", schema}, {key, std::move(items)}});
}

}  // namespace

std::string to_json(std::span<const Result> results) {
  return document("programs", list(results, program_json));
}

std::string devices_to_json(std::span<const DeviceProfile> devices) {
  return document("devices", list(devices, device_json));
}

}  // namespace vramfit
