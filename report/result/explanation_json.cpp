#include "report/result/explanation_json.h"

#include "analyzer/advice/explanation.h"
#include "analyzer/footprint/element.h"

namespace vramfit {
namespace {

Json use_json(const std::optional<Site>& site) {
  return site ? located(Json::object(), site->where) : Json();
}

Json buffer_json(const bloat::Holding& holding) {
  const auto& element = holding.site.element;
  return located(
      {{"name", holding.site.name},
       {"bytes", bounds(holding.buffer.bytes)},
       {"element", element ? Json{{"type", element->name}, {"bytes", element->bytes}} : Json()}},
      holding.site.where);
}

Json holding_json(const bloat::Holding& holding) {
  Json object = buffer_json(holding);
  object["calls"] = list(holding.site.path, [](const Frame& frame) {
    return located({{"function", frame.function}}, frame.where);
  });
  object["first_use"] = use_json(holding.first_use);
  object["last_use"] = use_json(holding.last_use);
  object["uses_known"] = !holding.is_open;
  return object;
}

Json share_json(const bloat::Share& share) {
  return {{"cause", bloat::to_string(share.reason)},
          {"bytes", number(share.bytes)},
          {"factor", share.factor > 0 ? Json(share.factor) : Json()},
          {"parts", list(share.parts, [](const bloat::Contribution& part) {
             return located({{"bytes", number(part.bytes)}, {"message", part.what}}, part.where);
           })}};
}

Json comparison_json(const bloat::Comparison& comparison) {
  const bloat::CpuPath& cpu = comparison.cpu;
  const bool is_comparable = !comparison.shares.empty() && bloat::size_of(cpu.peak) > 0;
  return {{"cpu",
           {{"name", text_or_null(cpu.name)},
            {"peak", bounds(cpu.peak)},
            {"buffers", list(cpu.holdings, buffer_json)}}},
          {"gpu",
           {{"name", text_or_null(comparison.gpu_name)},
            {"peak", bounds(comparison.gpu_peak)},
            {"total", bounds(comparison.gpu_total)}}},
          {"inputs", text_or_null(comparison.inputs)},
          {"factor", is_comparable ? Json(comparison.factor()) : Json()},
          {"explained", is_comparable ? Json(comparison.explained()) : Json()},
          {"causes", list(comparison.shares, share_json)}};
}

Json saving_json(const bloat::Saving& saving) {
  return {{"steps", list(saving.steps,
                         [](const bloat::Step& step) {
                           return located({{"kind", bloat::to_string(step.kind)},
                                           {"buffer", text_or_null(step.buffer.name)},
                                           {"advice", step.advice}},
                                          step.where);
                         })},
          {"peak", bounds(saving.peak)},
          {"total", bounds(saving.total)},
          {"verdict", to_string(saving.verdict)}};
}

Json timeline_json(const bloat::Timeline& timeline) {
  using Level = bloat::Timeline::Level;
  return {
      {"buffers",
       list(timeline.buffers,
            [](const Site& site) { return located({{"name", site.name}}, site.where); })},
      {"base", number(timeline.base)},
      {"steps", list(timeline.columns, [](const bloat::Timeline::Column& column) {
         return located(
             {{"bytes", list(column.levels, [](const Level& each) { return number(each.bytes); })},
              {"idle", number(column.sum().idle)}},
             column.where);
       })}};
}

Json curve_json(const bloat::Curve& curve) {
  return {{"input", curve.input},
          {"points", list(curve.points, [](const bloat::Curve::Point& point) {
             return Json{{"value", number(point.value)},
                         {"peak", bounds(point.peak)},
                         {"total", bounds(point.total)}};
           })}};
}

Json card_json(const bloat::CardFit& card) {
  return {{"device", card.device.name},
          {"total", bounds(card.total)},
          {"verdict", to_string(card.verdict)}};
}

}  // namespace

void add_explanation(const Result& result, Json& program) {
  if (result.comparison) program["comparison"] = comparison_json(*result.comparison);
  if (!result.explanation) return;
  const bloat::Explanation& explanation = *result.explanation;
  const bloat::Savings& savings = explanation.savings;
  program["report"] = {{"inputs", text_or_null(explanation.inputs)},
                       {"peak", bounds(explanation.estimate.device.bytes)},
                       {"total", bounds(explanation.estimate.total)},
                       {"savings", list(savings.ranked, saving_json)},
                       {"together", savings.together ? saving_json(*savings.together) : Json()},
                       {"buffers", list(explanation.holdings, holding_json)},
                       {"timeline", timeline_json(explanation.timeline)},
                       {"curves", list(explanation.curves, curve_json)},
                       {"cards", list(explanation.cards, card_json)}};
}

}  // namespace vramfit
