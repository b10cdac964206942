#include <algorithm>

#include "verifier/documents.h"
#include "verifier/trace/recording_json.h"

namespace vramfit::verifier {
namespace {

using namespace plan;

Json identity(const Prediction& prediction) {
  return {{"name", prediction.name},
          {"scenario", prediction.scenario.empty() ? Json() : Json(prediction.scenario)},
          {"device", prediction.device},
          {"verdict", prediction.verdict}};
}

const char* name_of(Standing standing) {
  return standing_names.at(static_cast<unsigned>(standing));
}
const char* name_of(Match match) { return match_names.at(static_cast<unsigned>(match)); }

Standing read_standing(const Json& name) {
  return static_cast<Standing>(std::ranges::find(standing_names, name.get<std::string>()) -
                               standing_names.begin());
}

Json replay_json(const Replayed& program) {
  const Judgement& judgement = program.judgement;
  Json object = identity(program.prediction);
  object.update({{"status", name_of(judgement.verdict)},
                 {"agrees", judgement.disagreements.empty()},
                 {"gpu", judgement.product},
                 {"is_target", judgement.on_target},
                 {"finished", judgement.finished},
                 {"all_granted", judgement.all_granted},
                 {"total",
                  {{"predicted", plan::to_json(judgement.predicted)},
                   {"measured", judgement.measured.count()}}},
                 {"gpus", Json::array()},
                 {"findings", Json::array()},
                 {"disagreements", judgement.disagreements},
                 {"notes", judgement.notes}});
  for (const Observation& seen : program.observations) {
    object["gpus"].push_back({{"gpu", seen.gpu},
                              {"context", seen.context.count()},
                              {"used", seen.most_used.count()},
                              {"others", seen.others ? Json(seen.others->count()) : Json()},
                              {"held_back", seen.held_back.count()}});
  }
  for (const Ruling& ruling : judgement.rulings) {
    const Claim& claim = program.prediction.claims[ruling.claim];
    object["findings"].push_back(located({{"index", ruling.claim},
                                          {"rule", claim.rule},
                                          {"severity", claim.severity},
                                          {"status", name_of(ruling.standing)},
                                          {"reason", ruling.reason}},
                                         claim.places.front()));
  }
  return object;
}

Judgement read_judgement(const Json& program) {
  Judgement judgement;
  judgement.product = program.at("gpu");
  judgement.finished = program.at("finished");
  judgement.verdict = read_standing(program.at("status"));
  judgement.predicted = read_bounds(program.at("total").at("predicted"));
  judgement.measured = Bytes(read_number(program["total"].at("measured")));
  judgement.all_granted = program.at("all_granted");
  judgement.notes = program.at("notes");
  judgement.disagreements = program.at("disagreements");
  for (const Json& finding : read_list(program, "findings"))
    judgement.rulings.push_back(
        {finding.at("index"), read_standing(finding.at("status")), finding.at("reason")});
  return judgement;
}

Json figure_json(const Figure& figure) {
  return {{"bytes", figure.bytes.count()}, {"origin", to_string(figure.origin)}};
}

std::uint64_t number(Integer value) { return Bytes(value).count(); }

/// `maxGridSize[0]` and its fellows become one list.
Json properties_json(const DeviceProfile& device) {
  Json properties = Json::object();
  for (const auto& [name, value] : device.properties) {
    if (const std::size_t bracket = name.find('['); bracket != std::string::npos) {
      properties[name.substr(0, bracket)].push_back(value);
    } else {
      properties[name] = value;
    }
  }
  return properties;
}

}  // namespace

std::string to_json(std::span<const Replayed> programs) {
  Json list = Json::array();
  for (const Replayed& program : programs) list.push_back(replay_json(program));
  const bool agrees =
      std::ranges::all_of(list, [](const Json& each) { return each["agrees"] == true; });
  return json_document({{"kind", "replay"}, {"agrees", agrees}, {"programs", list}});
}

std::vector<Judgement> read_judgements(const std::filesystem::path& file) {
  std::vector<Judgement> judgements;
  read_json_file(file, "the report of a replay", [&](const Json& root) {
    for (const Json& program : read_list(root, "programs"))
      judgements.push_back(read_judgement(program));
  });
  return judgements;
}

std::string to_json(const Traced& traced) {
  const auto& [prediction, recording, comparison] = traced;
  Json object{{"kind", "trace"}, {"agrees", comparison.disagreements.empty()}};
  object.update(identity(prediction));
  for (const PeakRow& row : comparison.peaks) {
    object["peak"][peak_names.at(static_cast<unsigned>(row.peak))] = {
        {"predicted", plan::to_json(row.predicted)},
        {"measured", row.measured.count()},
        {"status", name_of(row.match)}};
  }
  object["peak"]["library"] = {{"measured", recording.peaks.back().count()}};
  object["total"] = {{"predicted", plan::to_json(prediction.total)},
                     {"measured", recording.total.count()}};
  object["sites"] = Json::array();
  for (const SiteRow& row : comparison.sites) {
    Json site = located({{"name", row.name},
                         {"memory", to_string(row.measured.memory)},
                         {"status", name_of(row.match)}},
                        row.where);
    site["predicted"] = row.predicted ? plan::to_json(*row.predicted) : Json();
    site["measured"] = tally_json(row.measured);
    object["sites"].push_back(std::move(site));
  }
  object["disagreements"] = comparison.disagreements;
  object["notes"] = comparison.notes;
  object["recording"] = recording_json(recording);
  return json_document(object);
}

std::string to_json(const Probe& probe) {
  const DeviceProfile& device = probe.device;
  const Granularity& steps = device.granularity;
  Json profile{{"name", device.name},
               {"product", device.product},
               {"memory", figure_json(device.memory)},
               {"context", figure_json(device.context)},
               {"granularity",
                {{"page", number(steps.page)},
                 {"alignment", number(steps.alignment)},
                 {"largest_packed", number(steps.largest_packed)},
                 {"pitch", number(steps.pitch)},
                 {"pool_step", number(steps.pool_step)}}},
               {"heap", {{"clamp", number(device.heap.clamp)}}}};
  for (const auto& [bytes, granted] : device.heap.blocks)
    profile["heap"]["blocks"].push_back({{"bytes", number(bytes)}, {"granted", number(granted)}});
  if (device.pinned_limit) profile["pinned_limit"] = figure_json(*device.pinned_limit);
  profile["properties"] = properties_json(device);
  if (!probe.notes.empty()) profile["notes"] = probe.notes;
  return json_document(profile);
}

}  // namespace vramfit::verifier
