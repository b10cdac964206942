#include "report/result/stored_results.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/result/stored_json.h"

namespace vramfit::changes {
namespace {

using nlohmann::json;

std::optional<Integer> integer_of(const json& object, const char* key) {
  const json& value = member(object, key);
  if (value.is_null()) return std::nullopt;
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  throw std::invalid_argument(fmt::format("`{}` is not a whole number", key));
}

std::optional<ByteBounds> bounds_of(const json& object, const char* key) {
  const json& value = member(object, key);
  if (value.is_null()) return std::nullopt;
  const std::optional<Integer> least = integer_of(value, "min");
  const std::optional<Integer> most = integer_of(value, "max");
  if (!least || *least < 0 || !value.contains("max") || (most && *most < *least))
    throw std::invalid_argument(fmt::format("`{}` has no valid `min` and `max`", key));
  return ByteBounds{Bytes(*least), most ? std::optional(Bytes(*most)) : std::nullopt};
}

Location place_of(const json& object) {
  const auto position = [&](const char* key) {
    return static_cast<unsigned>(
        std::clamp<Integer>(integer_of(object, key).value_or(0), 0, INT32_MAX));
  };
  return {text_of(object, "file"), position("line"), position("column")};
}

Verdict verdict_of(const json& object) {
  const std::string name = text_of(object, "verdict");
  for (const Verdict each : {Verdict::Fits, Verdict::Exceeds, Verdict::Depends, Verdict::Unknown}) {
    if (name == to_string(each)) return each;
  }
  throw std::invalid_argument(fmt::format("'{}' is no verdict", name));
}

Finding finding_of(const json& object) {
  Finding finding{.rule = object.at("rule").get<std::string>(),
                  .severity = severity_of(object),
                  .where = place_of(object),
                  .message = text_of(object, "message"),
                  .help = text_of(object, "help"),
                  .fingerprint = text_of(object, "fingerprint")};
  for (const json& related : elements(object, "related"))
    finding.related.push_back({place_of(related), text_of(related, "message")});
  for (const json& note : elements(object, "notes"))
    finding.notes.push_back(note.get<std::string>());
  return finding;
}

InputSummary input_of(const json& object) {
  InputSummary input{.name = text_of(object, "name"),
                     .origin = text_of(object, "origin"),
                     .where = place_of(object),
                     .value = integer_of(object, "value"),
                     .held = integer_of(object, "held")};
  if (const auto fit = integer_of(object, "largest_fit")) input.largest_fit = {.value = *fit};
  return input;
}

SiteOutline site_of(const json& object) {
  SiteOutline site{.name = text_of(object, "name"),
                   .call = text_of(object, "call"),
                   .space = text_of(object, "space"),
                   .size = text_of(object, "size"),
                   .function = text_of(object, "function"),
                   .where = place_of(object),
                   .request = bounds_of(object, "request"),
                   .at_peak = bounds_of(object, "at_peak"),
                   .formula = text_of(object, "formula")};
  for (const json& caller : elements(object, "callers"))
    site.callers.push_back(caller.get<std::string>());
  return site;
}

/// The first release has no `sites`.
std::vector<SiteOutline> sites_from_peak_and_formulas(const json& program) {
  std::vector<SiteOutline> sites;
  for (const json& buffer : elements(member(program, "at_peak"), "buffers"))
    sites.emplace_back(site_of(buffer)).at_peak = bounds_of(buffer, "bytes");
  for (const json& size : elements(program, "sizes")) {
    SiteOutline site = site_of(size);
    const auto known = std::ranges::find_if(sites, [&](const SiteOutline& each) {
      return each.where == site.where && each.name == site.name && each.space == site.space;
    });
    if (known == sites.end()) {
      sites.push_back(std::move(site));
    } else if (known->formula.empty()) {
      known->formula = site.formula;
    }
  }
  return sites;
}

void read_figures(const json& object, ProgramOutline& program) {
  const json& peaks = member(object, "peak");
  const json& defaults = member(object, "defaults");
  for (std::size_t i = 0; i < peak_kinds.size(); ++i) {
    const char* kind = peak_kinds[i].first;
    const std::optional<ByteBounds> bytes = bounds_of(peaks, kind);
    program.peaks[i] = {bytes.value_or(PeakOutline().bytes),
                        text_of(member(peaks, kind), "formula"),
                        bounds_of(member(defaults, "peak"), kind), bytes.has_value()};
  }
  if (!program.peaks[0].is_recorded) throw std::invalid_argument("a program has no `peak.device`");
  if (!defaults.is_null()) program.default_verdict = verdict_of(defaults);
  program.total = bounds_of(member(object, "total"), "device").value_or(program.total);
}

ProgramOutline program_of(const json& object) {
  const json& target = member(object, "target");
  ProgramOutline program{.name = object.at("name").get<std::string>(),
                         .scenario = text_of(object, "scenario"),
                         .device = text_of(target, "device"),
                         .memory = Bytes(integer_of(member(target, "memory"), "bytes").value_or(0)),
                         .verdict = verdict_of(object),
                         .failure = text_of(object, "failure"),
                         .has_every_site = object.contains("sites"),
                         .suppressed = elements(object, "suppressed").size()};
  read_figures(object, program);
  for (const json& input : elements(object, "inputs")) program.inputs.push_back(input_of(input));
  for (const json& site : elements(object, "sites")) program.sites.push_back(site_of(site));
  if (!program.has_every_site) program.sites = sites_from_peak_and_formulas(object);
  if (!program.sites.empty()) program.home = program.sites.front().where;
  for (const json& finding : elements(object, "findings")) {
    // It belongs to the comparison that wrote the file.
    if (member(finding, "rule") != "peak-regression")
      program.findings.push_back(finding_of(finding));
  }
  return program;
}

}  // namespace

std::vector<ProgramOutline> read_results(const std::filesystem::path& file) {
  std::vector<ProgramOutline> programs;
  read_stored(file, "a result of `vramfit check --format json`", "schema", [&](const json& root) {
    for (const json& each : elements(root, "programs", true)) programs.push_back(program_of(each));
  });
  return programs;
}

}  // namespace vramfit::changes
