// Users store these documents: a member may be added, and none may be renamed or removed.
#include "report/result/stored_results.h"

#include "analyzer/plan/plan_json.h"
#include "report/result/json_members.h"
#include "report/text/labels.h"
#include "rules/support/fingerprint.h"

namespace vramfit {

// `JsonMembers` finds these by their arguments, which it cannot do in an unnamed namespace.

static Severity last_of(Severity /*any*/) { return Severity::Note; }
static Verdict last_of(Verdict /*any*/) { return Verdict::Unknown; }
static auto last_of(Confirmation /*any*/) { return Confirmation::NotChecked; }
static auto last_of(LargestFit::Limit /*any*/) { return LargestFit::Limit::Type; }
static auto last_of(SuppressedFinding::By /*any*/) { return SuppressedFinding::By::Baseline; }
static auto last_of(Verification::Method /*any*/) { return Verification::Method::Trace; }

static void describe(JsonMembers& members, Location& where) {
  members.add("file", where.file);
  members.add("line", where.line);
  members.add("column", where.column);
}

static void describe(JsonMembers& members, ByteBounds& bytes) {
  // An absent `max` would pass for an unknown bound.
  if (members.reads() && !members.has("max")) throw InputError("`max` is missing");
  members.add("min", bytes.min);
  members.add("max", bytes.max);
  if (members.reads() && bytes.max && *bytes.max < bytes.min)
    throw InputError("a `max` is less than its `min`");
}

static void describe(JsonMembers& members, StoredFigure& figure) {
  members.add("bytes", figure.bytes);
  members.add("low", figure.low);
  members.add("high", figure.high);
  members.add("origin", figure.origin);
}

static void describe(JsonMembers& members, InputSummary& input) {
  members.add("name", input.name);
  members.add("origin", input.origin);
  members.add("value", input.value);
  members.add("default", input.initial);
  members.add("held", input.held);
  auto fit = input.largest_fit ? std::optional(input.largest_fit->value) : std::nullopt;
  auto limit = input.largest_fit ? std::optional(input.largest_fit->limit) : std::nullopt;
  auto overflow = input.first_overflow ? std::optional(input.first_overflow->value) : std::nullopt;
  members.add("largest_fit", fit);
  members.add("limited_by", limit);
  members.add("first_overflow", overflow);
  if (fit) input.largest_fit = {*fit, limit.value_or(LargestFit::Limit::Memory)};
  if (overflow) input.first_overflow = {*overflow, {}};
  describe(members, input.where);
}

static void describe(JsonMembers& members, PeakOutline& peak) {
  describe(members, peak.bytes);
  members.add_if_set("formula", peak.formula.text);
}

template <class Peak>
static void describe(JsonMembers& members, ByPeak<Peak>& peaks) {
  for (std::size_t i = 0; i < peak_kinds.size(); ++i) members.add(peak_kinds[i].first, peaks[i]);
}

static void describe(JsonMembers& members, DefaultRun& run) {
  members.add("verdict", run.verdict);
  members.add("peak", run.peaks);
  members.add_object("total", [&](JsonMembers& total) { total.add("device", run.total); });
}

static void describe(JsonMembers& members, StoredBuffer& buffer) {
  members.add("name", buffer.site.name);
  members.add("size", buffer.site.size);
  members.add("call", buffer.site.call);
  members.add("space", buffer.site.space);
  members.add_object("count", [&](JsonMembers& count) {
    count.add("min", buffer.least_count);
    count.add("max", buffer.most_count);
  });
  members.add("bytes", buffer.bytes);
  describe(members, buffer.site.where);
}

static void describe(JsonMembers& members, StoredOverhead& overhead) {
  members.add("kind", overhead.kind);
  members.add("bytes", overhead.bytes);
}

static void describe(JsonMembers& members, StoredSize& size) {
  members.add("name", size.site.name);
  members.add("call", size.site.call);
  members.add("space", size.site.space);
  members.add("formula", size.site.formula);
  describe(members, size.site.where);
}

static void describe(JsonMembers& members, SiteOutline& site) {
  members.add("name", site.name);
  members.add("call", site.call);
  members.add("space", site.space);
  members.add("size", site.size);
  members.add("function", site.function);
  members.add("callers", site.callers);
  members.add("request", site.request);
  members.add("at_peak", site.at_peak);
  members.add_nullable("formula", site.formula);
  describe(members, site.where);
}

static void describe(JsonMembers& members, Related& related) {
  members.add("message", related.message);
  describe(members, related.where);
}

static void describe(JsonMembers& members, Finding& finding) {
  members.add("rule", finding.rule);
  members.add("severity", finding.severity);
  describe(members, finding.where);
  members.add("message", finding.message);
  members.add("related", finding.related);
  members.add("notes", finding.notes);
  members.add("help", finding.help);
  members.add_if_set("fingerprint", finding.fingerprint);
  members.add_if_set("new", finding.is_new);
  members.add_if_set("verified", finding.confirmation);
  // Released results have a finding's names only in its message.
  if (members.reads() && !members.has("names")) {
    finding.names = quoted_names(finding.message);
  } else {
    members.add("names", finding.names);
  }
}

static void describe(JsonMembers& members, SuppressedFinding& suppressed) {
  describe(members, suppressed.finding);
  members.add("by", suppressed.by);
}

static void describe(JsonMembers& members, Verification::Row& row) {
  members.add("what", row.what);
  members.add("predicted", row.predicted);
  members.add("measured", row.measured);
}

static void describe(JsonMembers& members, Verification& verification) {
  members.add("method", verification.method);
  members.add("gpu", verification.gpu);
  members.add("agrees", verification.agrees);
  members.add("rows", verification.rows);
  members.add("notes", verification.notes);
}

/// Fills in what an outline takes from other members.
static void complete_outline(StoredResult& result) {
  ProgramOutline& program = result.outline;
  program.memory = result.memory.bytes;
  program.suppressed = result.suppressed.size();
  if (!program.sites.empty()) program.home = program.sites.front().where;
  if (result.defaults) program.default_verdict = result.defaults->verdict;
  for (std::size_t i = 0; i < peak_kinds.size(); ++i) {
    PeakOutline& peak = program.peaks[i];
    peak.formula = read_formula(peak.formula.text, program.inputs);
    if (result.defaults) peak.by_default = result.defaults->peaks[i];
  }
}

static void describe(JsonMembers& members, StoredResult& result) {
  ProgramOutline& program = result.outline;
  members.add("name", program.name);
  members.add("verdict", program.verdict);
  members.add_nullable("scenario", program.scenario);
  members.add_nullable("failure", program.failure);
  members.add_object("target", [&](JsonMembers& target) {
    target.add("device", program.device);
    target.add("gpus", result.gpus);
    target.add("os", result.os);
    target.add("host_memory", result.host_memory);
    target.add("memory", result.memory);
    target.add("context", result.context);
  });
  members.add("inputs", program.inputs);
  members.add("peak", program.peaks);
  members.add_object("total", [&](JsonMembers& total) { total.add("device", program.total); });
  members.add_object("at_peak", [&](JsonMembers& at_peak) {
    at_peak.add("gpu", result.fullest_gpu);
    at_peak.add("buffers", result.live);
    at_peak.add("overheads", result.overheads);
  });
  members.add("sizes", result.sizes);
  members.add("formulas_hold", result.formulas_hold);
  members.add("defaults", result.defaults);
  members.add("fits_on", result.fits_on);
  members.add("assumptions", result.assumptions);
  members.add("findings", program.findings);
  members.add("suppressed", result.suppressed);
  members.add("sites", program.sites);
  members.add("verification", result.verification);
  Json plan = members.reads() ? Json() : plan::to_json(result.plan);
  members.add("plan", plan);
  members.add_others(result.others);
  if (!members.reads()) return;
  result.plan = plan::read_plan(plan);
  complete_outline(result);
}

static void describe(JsonMembers& members, ResultDocument& document) {
  members.add("programs", document.programs);
  members.add_others(document.others);
}

template <class Record>
static Json written(Record& record) {
  Json object;
  JsonMembers members(JsonMembers::Direction::Write, object);
  describe(members, record);
  return object;
}

Json figure_json(StoredFigure figure) { return written(figure); }
Json finding_json(Finding finding) { return written(finding); }
Json site_json(SiteOutline site) { return written(site); }
std::string to_json(ResultDocument document) { return json_document(written(document)); }

ResultDocument read_document(const std::filesystem::path& file) {
  ResultDocument document;
  read_json_file(file, "a result of `vramfit check --format json`", [&](const Json& root) {
    Json unread = root;
    JsonMembers members(JsonMembers::Direction::Read, unread);
    describe(members, document);
  });
  return document;
}

std::vector<ProgramOutline> changes::read_results(const std::filesystem::path& file) {
  ResultDocument document = read_document(file);
  std::vector<ProgramOutline> programs;
  for (StoredResult& result : document.programs) {
    // What an earlier comparison said of the program says nothing of the next one.
    Findings& findings = programs.emplace_back(std::move(result.outline)).findings;
    std::erase_if(findings, [](const Finding& each) { return rule_named(each.rule).needs_base; });
    for (Finding& finding : findings) finding.is_new.reset();
  }
  return programs;
}

}  // namespace vramfit
