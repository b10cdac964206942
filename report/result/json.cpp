// What is stored of a result and of its explanation, and the list of devices.
#include "analyzer/advice/explanation.h"
#include "analyzer/footprint/element.h"
#include "analyzer/plan/planner.h"
#include "analyzer/support/lists.h"
#include "report/result/stored_results.h"

namespace vramfit {
namespace {

Json use_json(const std::optional<Site>& site) { return site ? json_of(site->where) : Json(); }

Json buffer_json(const advice::Holding& holding) {
  const auto& element = holding.site.element;
  return located(
      {{"name", holding.site.title()},
       {"bytes", json_of(holding.buffer.bytes)},
       {"element", element ? Json{{"type", element->name}, {"bytes", element->bytes}} : Json()}},
      holding.site.where);
}

Json part_json(const advice::ArenaPart& part) {
  return {{"name", text_or_null(part.name)},
          {"bytes", json_of(part.bytes)},
          {"count", part.count},
          {"formula", text_or_null(part.growth.formula)},
          {"first_use", part.first_use ? json_of(part.first_use->where) : Json()},
          {"last_use", part.last_use ? json_of(part.last_use->where) : Json()},
          {"uses_known", part.uses_known}};
}

Json node_json(const advice::Node& node) {
  return located({{"name", node.name},
                  {"bytes", json_of(node.bytes)},
                  {"children", mapped(node.children, node_json)}},
                 node.where);
}

Json holding_json(const advice::Holding& holding) {
  Json object = buffer_json(holding);
  object["calls"] = json_of(holding.site.path);
  object["first_use"] = use_json(holding.first_use);
  object["last_use"] = use_json(holding.last_use);
  object["uses_known"] = !holding.is_open;
  object["formula"] = text_or_null(holding.growth.formula);
  object["parts"] = mapped(holding.parts, part_json);
  return object;
}

Json share_json(const advice::Share& share) {
  return {{"cause", advice::to_string(share.reason)},
          {"bytes", json_of(share.bytes)},
          {"factor", share.factor > 0 ? Json(share.factor) : Json()},
          {"parts", mapped(share.parts, [](const advice::Contribution& part) {
             return located({{"bytes", json_of(part.bytes)}, {"message", part.what}}, part.where);
           })}};
}

Json comparison_json(const advice::Comparison& comparison) {
  const advice::CpuPath& cpu = comparison.cpu;
  const bool is_comparable = comparison.is_comparable() && cpu.peak.max;
  return {{"cpu",
           {{"name", text_or_null(cpu.name)},
            {"peak", json_of(cpu.peak)},
            {"compared", json_of(cpu.compared)},
            {"left_out", mapped(cpu.left_out, buffer_json)},
            {"buffers", mapped(cpu.holdings, buffer_json)}}},
          {"gpu",
           {{"name", text_or_null(comparison.gpu_name)},
            {"peak", json_of(comparison.gpu_peak)},
            {"total", json_of(comparison.gpu_total)}}},
          {"inputs", text_or_null(comparison.inputs)},
          {"factor", is_comparable ? Json(comparison.factor()) : Json()},
          {"explained", is_comparable ? Json(comparison.explained()) : Json()},
          {"causes", mapped(comparison.shares, share_json)}};
}

Json step_json(const advice::Step& step) {
  return located({{"kind", advice::to_string(step.kind)},
                  {"buffer", text_or_null(step.buffer.title())},
                  {"advice", step.advice}},
                 step.where);
}

Json saving_json(const advice::Saving& saving) {
  return {{"steps", mapped(saving.steps, step_json)},
          {"peak", json_of(saving.peak)},
          {"total", json_of(saving.total)},
          {"verdict", to_string(saving.verdict)}};
}

Json timeline_json(const advice::Timeline& timeline) {
  return {{"buffers",
           mapped(timeline.buffers,
                  [](const Site& site) { return located({{"name", site.title()}}, site.where); })},
          {"base", json_of(timeline.base)},
          {"steps", mapped(timeline.columns, [](const advice::Timeline::Column& column) {
             return located(
                 {{"bytes", json_of(mapped(column.levels, &advice::Timeline::Level::bytes))},
                  {"idle", json_of(column.sum().idle)}},
                 column.where);
           })}};
}

Json curve_json(const advice::Curve& curve) {
  return {{"input", curve.input},
          {"points", mapped(curve.points, [](const advice::Curve::Point& point) {
             return Json{{"value", json_of(point.value)},
                         {"peak", json_of(point.peak)},
                         {"total", json_of(point.total)}};
           })}};
}

Json card_json(const advice::CardFit& card) {
  return {{"device", card.device.name},
          {"total", json_of(card.total)},
          {"verdict", to_string(card.verdict)}};
}

void add_explanation(const Result& result, Json& program) {
  if (result.comparison) program["comparison"] = comparison_json(*result.comparison);
  if (!result.explanation) return;
  const advice::Explanation& explanation = *result.explanation;
  const advice::Savings& savings = explanation.savings;
  const advice::Trees& trees = explanation.trees;
  program["report"] = {{"inputs", text_or_null(explanation.inputs)},
                       {"peak", json_of(explanation.estimate.device.bytes)},
                       {"total", json_of(explanation.estimate.total)},
                       {"savings", mapped(savings.ranked, saving_json)},
                       {"together", savings.together ? saving_json(*savings.together) : Json()},
                       {"buffers", mapped(explanation.holdings, holding_json)},
                       {"trees",
                        {{"owner", mapped(trees.by_owner.children, node_json)},
                         {"calls", mapped(trees.by_calls.children, node_json)},
                         {"input", mapped(trees.by_input.children, node_json)}}},
                       {"timeline", timeline_json(explanation.timeline)},
                       {"curves", mapped(explanation.curves, curve_json)},
                       {"cards", mapped(explanation.cards, card_json)}};
}

Json device_json(const DeviceProfile& device) {
  return {{"schema", 1},
          {"name", device.name},
          {"product", device.product},
          {"memory", json_of(device.memory)},
          {"context", json_of(device.context)},
          {"opencl",
           {{"largest_buffer", json_of(device.opencl.largest_buffer)},
            {"address_space", json_of(device.opencl.address_space)}}},
          {"properties", device.properties}};
}

}  // namespace

StoredResult stored(const Result& result) {
  const Target& target = result.target;
  const Estimate& estimate = result.estimate;
  StoredResult program{summary_of(result), target.gpus,           target.os,
                       target.host_memory, target.device.context, estimate.gpu};
  program.ranks = target.ranks;
  program.unknowns = result.unknowns;
  if (result.footprint.library) {
    ByPeak<PeakSummary>& kept = program.kept.emplace();
    for (std::size_t i = 0; i < peak_kinds.size(); ++i)
      kept[i] = {(estimate.*peak_kinds[i].second).kept, result.formulas.kept[i]};
  }
  program.formulas_hold = result.formulas.conditions;
  program.fits_on = mapped(result.devices_that_fit, &DeviceProfile::name);
  program.assumptions = result.footprint.assumptions;
  program.verification = result.verification;
  program.plan = plan::make_plan(result.footprint, estimate, target);
  for (const Buffer& buffer : estimate.live) {
    program.live.push_back({summary_of(result.footprint.sites.at(buffer.site), buffer.space),
                            buffer.least_count, buffer.most_count, buffer.bytes});
  }
  for (const Overhead& overhead : estimate.overheads)
    program.overheads.push_back({std::string(to_string(overhead.kind)), overhead.bytes});
  const auto stored_size = [](const SizeFormula& size) {
    StoredSize row{summary_of(size.site, size.space)};
    row.site.formula = size.bytes;
    return row;
  };
  program.sizes = mapped(result.formulas.sizes, stored_size);
  for (const auto& [path, tensor] : result.formulas.tensors)
    program.tensors.push_back({path, to_string(tensor), tensor.is_given});
  for (const HiddenCopy& copy : result.formulas.copies)
    program.copies.push_back({stored_size(copy.size), copy.when});
  add_explanation(result, program.others);
  return program;
}

ResultDocument document_of(std::span<const Result> results) {
  return {mapped(results, stored), {{"vramfit", VRAMFIT_VERSION}}};
}

std::string to_json(std::span<const Result> results) { return to_json(document_of(results)); }

std::string devices_to_json(std::span<const DeviceProfile> devices) {
  return json_document({{"devices", mapped(devices, device_json)}});
}

}  // namespace vramfit
