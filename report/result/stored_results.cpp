// Users store these documents: a member may be added, and none may be renamed or removed.
#include "report/result/stored_results.h"

#include "rules/support/fingerprint.h"

namespace vramfit {

// `JsonMembers` finds these by their arguments, which it cannot do in an unnamed namespace.

static Os last_of(Os /*any*/) { return Os::Wsl; }
static Origin last_of(Origin /*any*/) { return Origin::Estimated; }
static Verdict last_of(Verdict /*any*/) { return Verdict::Unknown; }
static auto last_of(LargestFit::Limit /*any*/) { return LargestFit::Limit::Type; }
static auto last_of(SuppressedFinding::By /*any*/) { return SuppressedFinding::By::Baseline; }
static auto last_of(Verification::Method /*any*/) { return Verification::Method::Trace; }

void describe(JsonMembers& members, Figure& figure) {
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

void describe(JsonMembers& members, PeakSummary& peak) {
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
  members.add_if_set("owner", buffer.site.owner);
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
  members.add_if_set("owner", size.site.owner);
  members.add("call", size.site.call);
  members.add("space", size.site.space);
  members.add("formula", size.site.formula);
  describe(members, size.site.where);
}

static void describe(JsonMembers& members, StoredTensor& tensor) {
  members.add("name", tensor.name);
  members.add("spec", tensor.spec);
  members.add("given", tensor.is_given);
}

static void describe(JsonMembers& members, StoredCopy& copy) {
  describe(members, copy.size);
  members.add("when", copy.when);
}

void describe(JsonMembers& members, SiteSummary& site) {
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

static void describe(JsonMembers& members, TextEdit& edit) {
  describe(members, edit.where);
  members.add("length", edit.length);
  members.add("text", edit.text);
  members.add("source", edit.line);
}

static void describe(JsonMembers& members, Fix& fix) {
  members.add("description", fix.description);
  members.add("edits", fix.edits);
}

void describe(JsonMembers& members, Finding& finding) {
  members.add("rule", finding.rule);
  members.add("severity", finding.severity);
  describe(members, finding.where);
  members.add("message", finding.message);
  members.add("related", finding.related);
  members.add("notes", finding.notes);
  members.add("help", finding.help);
  if (members.reads() ? members.has("fix") : !finding.fix.edits.empty())
    members.add("fix", finding.fix);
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

static void describe(JsonMembers& members, StoredResult& result) {
  members.add("name", result.name);
  members.add("verdict", result.verdict);
  members.add_nullable("scenario", result.scenario);
  members.add_nullable("failure", result.failure);
  members.add_object("target", [&](JsonMembers& target) {
    target.add("device", result.device);
    target.add("gpus", result.gpus);
    target.add_if_set("ranks", result.ranks);
    target.add("os", result.os);
    target.add("host_memory", result.host_memory);
    target.add("memory", result.memory);
    target.add("context", result.context);
  });
  members.add("inputs", result.inputs);
  members.add("peak", result.peaks);
  if (members.reads() ? members.has("kept") : result.kept.has_value())
    members.add("kept", result.kept);
  members.add_object("total", [&](JsonMembers& total) { total.add("device", result.total); });
  members.add_object("at_peak", [&](JsonMembers& at_peak) {
    at_peak.add("gpu", result.fullest_gpu);
    at_peak.add("buffers", result.live);
    at_peak.add("overheads", result.overheads);
  });
  members.add("sizes", result.sizes);
  if (members.reads() ? members.has("tensors") : !result.tensors.empty()) {
    members.add("tensors", result.tensors);
    members.add("copies", result.copies);
  }
  members.add("formulas_hold", result.formulas_hold);
  members.add("defaults", result.defaults);
  members.add("fits_on", result.fits_on);
  members.add("assumptions", result.assumptions);
  members.add("findings", result.findings);
  members.add("suppressed", result.suppressed);
  if (members.reads() ? members.has("unknowns") : result.kept.has_value())
    members.add("unknowns", result.unknowns);
  members.add("sites", result.sites);
  members.add("verification", result.verification);
  members.add("plan", result.plan);
  members.add_others(result.others);
  if (!members.reads()) return;
  if (!result.sites.empty()) result.home = result.sites.front().where;
  for (PeakSummary& peak : result.peaks)
    peak.formula = read_formula(peak.formula.text, result.inputs);
}

static void describe(JsonMembers& members, ResultDocument& document) {
  members.add("programs", document.programs);
  members.add_others(document.others);
}

std::string to_json(ResultDocument document) { return json_document(json_of(std::move(document))); }

ResultDocument read_document(const std::filesystem::path& file) {
  ResultDocument document;
  read_json_file(file, "a result of `vramfit check --format json`",
                 [&](Json& root) { JsonMembers::read(root, document); });
  return document;
}

ResultDocument parse_document(std::string_view text) {
  ResultDocument document;
  Json root = Json::parse(text);
  JsonMembers::read(root, document);
  return document;
}

std::vector<ProgramSummary> changes::read_results(const std::filesystem::path& file) {
  ResultDocument document = read_document(file);
  std::vector<ProgramSummary> programs;
  for (StoredResult& result : document.programs) {
    // What an earlier comparison said of the program says nothing of the next one.
    Findings& findings = programs.emplace_back(std::move(result)).findings;
    std::erase_if(findings, [](const Finding& each) { return rule_named(each.rule).needs_base; });
    for (Finding& finding : findings) finding.is_new.reset();
  }
  return programs;
}

}  // namespace vramfit
