#include <nlohmann/json.hpp>

#include "report/labels.h"

namespace vramfit {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema = 1;

template <class Items, class Convert>
Json list(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json bounds(const ByteBounds& bytes) {
  return {{"min", bytes.min.count()}, {"max", bytes.max ? Json(bytes.max->count()) : Json()}};
}

Json figure(const Figure& size) {
  return {{"bytes", size.bytes.count()},
          {"low", size.low.count()},
          {"high", size.high.count()},
          {"origin", to_string(size.origin)}};
}

Json located(Json object, const Location& where) {
  object["file"] = where.file;
  object["line"] = where.line;
  object["column"] = where.column;
  return object;
}

Json finding_json(const Finding& finding) {
  Json object =
      located({{"rule", finding.rule}, {"severity", to_string(finding.severity)}}, finding.where);
  object["message"] = finding.message;
  object["related"] = list(finding.related, [](const Related& related) {
    return located({{"message", related.message}}, related.where);
  });
  object["notes"] = finding.notes;
  object["help"] = finding.help;
  return object;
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

Json program_json(const Result& result) {
  const Estimate& estimate = result.estimate;
  Json program{{"name", result.name}, {"verdict", to_string(estimate.verdict)}};
  program["target"] = target_json(result.target);
  program["inputs"] = Json::array();
  for (const Uncertainty& uncertainty : estimate.uncertainties) {
    if (uncertainty.kind != Uncertainty::Kind::Input) continue;
    const Input& input = result.footprint.inputs.at(uncertainty.id);
    program["inputs"].push_back({{"name", input.name}, {"origin", input.origin}});
  }
  program["peak"] = {{"device", bounds(estimate.device.bytes)},
                     {"pinned", bounds(estimate.pinned.bytes)},
                     {"managed", bounds(estimate.managed.bytes)},
                     {"arrays", bounds(estimate.arrays.bytes)}};
  program["total"] = {{"device", bounds(estimate.total)}};
  program["at_peak"] = {
      {"gpu", estimate.gpu},
      {"buffers", list(estimate.live,
                       [&](const Buffer& each) { return buffer_json(each, result.footprint); })},
      {"overheads", list(estimate.overheads, [](const Overhead& each) {
         return Json{{"kind", to_string(each.kind)}, {"bytes", bounds(each.bytes)}};
       })}};
  program["fits_on"] =
      list(result.devices_that_fit, [](const DeviceProfile& device) { return device.name; });
  program["assumptions"] = result.footprint.assumptions;
  program["findings"] = list(result.findings, finding_json);
  return program;
}

Json device_json(const DeviceProfile& device) {
  return {{"schema", schema},
          {"name", device.name},
          {"product", device.product},
          {"memory", figure(device.memory)},
          {"context", figure(device.context)},
          {"properties", device.properties}};
}

/// Source files and their names need not be UTF-8.
std::string document(const char* key, Json items) {
  const Json root{{"schema", schema}, {key, std::move(items)}};
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string to_json(std::span<const Result> results) {
  return document("programs", list(results, program_json));
}

std::string devices_to_json(std::span<const DeviceProfile> devices) {
  return document("devices", list(devices, device_json));
}

}  // namespace vramfit
