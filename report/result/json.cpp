// What is stored of a result, and the list of devices.
#include "analyzer/plan/planner.h"
#include "report/result/explanation_json.h"
#include "report/result/stored_results.h"
#include "report/text/labels.h"

namespace vramfit {
namespace {

StoredFigure stored(const Figure& size) {
  return {size.bytes, size.low, size.high, std::string(to_string(size.origin))};
}

StoredResult stored(const Result& result) {
  const Target& target = result.target;
  const Estimate& estimate = result.estimate;
  StoredResult program{.outline = outline_of(result),
                       .gpus = target.gpus,
                       .os = std::string(to_string(target.os)),
                       .host_memory = target.host_memory,
                       .memory = stored(target.device.memory),
                       .context = stored(target.device.context),
                       .fullest_gpu = estimate.gpu,
                       .formulas_hold = result.formulas.conditions,
                       .defaults = result.formulas.defaults,
                       .assumptions = result.footprint.assumptions,
                       .suppressed = result.suppressed,
                       .verification = result.verification,
                       .plan = plan::make_plan(result.footprint, estimate, target)};
  for (const Buffer& buffer : estimate.live) {
    program.live.push_back({outline_of(result.footprint.sites.at(buffer.site), buffer.space),
                            buffer.least_count, buffer.most_count, buffer.bytes});
  }
  for (const Overhead& overhead : estimate.overheads)
    program.overheads.push_back({std::string(to_string(overhead.kind)), overhead.bytes});
  for (const SizeFormula& size : result.formulas.sizes) {
    program.sizes.push_back({outline_of(size.site, size.space)});
    program.sizes.back().site.formula = size.bytes;
  }
  for (const DeviceProfile& device : result.devices_that_fit)
    program.fits_on.push_back(device.name);
  add_explanation(result, program.others);
  return program;
}

Json device_json(const DeviceProfile& device) {
  const auto figure = [](const Figure& size) { return figure_json(stored(size)); };
  return {{"schema", 1},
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

}  // namespace

ResultDocument document_of(std::span<const Result> results) {
  ResultDocument document;
  for (const Result& result : results) document.programs.push_back(stored(result));
  return document;
}

std::string to_json(std::span<const Result> results) { return to_json(document_of(results)); }

std::string devices_to_json(std::span<const DeviceProfile> devices) {
  return json_document({{"devices", list(devices, device_json)}});
}

}  // namespace vramfit
