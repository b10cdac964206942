// SARIF 2.1.0, within what GitHub's code scanning accepts.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "analyzer/support/json_file.h"
#include "analyzer/support/lists.h"
#include "report/review/annotations.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

constexpr std::size_t most_results = 5000;
constexpr std::size_t longest_description = 1024;
constexpr std::size_t most_links = 3;

Json text_object(std::string text) { return {{"text", std::move(text)}}; }

/// In a message, braces enclose a placeholder and `[...](...)` is a link.
std::string literal(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '{' || letter == '}') result += letter;
    if (letter == '(' && result.ends_with(']')) result += ' ';
    result += letter;
  }
  return result;
}

std::string link(std::string_view text, std::size_t id) {
  return fmt::format("[{}]({})", escaped(literal(text), "[]\\", "\\{:c}"), id);
}

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += plain ? std::string(1, byte) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// From the location to the end of its line. Columns count characters here, and bytes elsewhere.
Json region_of(const Location& where, const Checkout& checkout) {
  const std::optional<std::string> line = checkout.source_line(where);
  std::size_t start = std::max(where.column, 1U);
  if (line && start <= line->size()) start = width(line->substr(0, start - 1)) + 1;
  return {{"startLine", std::max(where.line, 1U)},
          {"startColumn", start},
          {"endLine", std::max(where.line, 1U)},
          {"endColumn", std::max(start, line ? width(*line) : 0) + 1}};
}

Json location_of(const Location& where, const Checkout& checkout) {
  const std::string uri = where.file.empty() ? "." : uri_of(checkout.path(where.file));
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", uri}}}, {"region", region_of(where, checkout)}}}};
}

/// GitHub shows a related location only where the message links to it.
std::string message_of(const Annotation& annotation) {
  const Finding& finding = annotation.finding;
  std::string text = literal(fmt::format("{} ({})", finding.message, programs_text(annotation)));
  for (std::size_t i = 0; i < std::min(finding.related.size(), most_links); ++i)
    text += '\n' + link(finding.related[i].message, i + 1);
  for (const std::string& note : finding.notes) text += "\nnote: " + literal(note);
  return finding.help.empty() ? text : text + "\nhelp: " + literal(finding.help);
}

Json replacement_of(const TextEdit& edit) {
  const auto column = [&](std::size_t bytes) { return width(edit.line.substr(0, bytes)) + 1; };
  const std::size_t start = std::max(edit.where.column, 1U) - 1;
  return {{"deletedRegion",
           {{"startLine", edit.where.line},
            {"startColumn", column(start)},
            {"endLine", edit.where.line},
            {"endColumn", column(start + edit.length)}}},
          {"insertedContent", text_object(edit.text)}};
}

/// All its edits are to one file.
Json fix_of(const Fix& fix, const Checkout& checkout) {
  const Json change{
      {"artifactLocation", {{"uri", uri_of(checkout.path(fix.edits.front().where.file))}}},
      {"replacements", mapped(fix.edits, replacement_of)}};
  return {{"description", text_object(literal(fix.description))},
          {"artifactChanges", Json::array({change})}};
}

Json result_of(const Annotation& annotation, const Checkout& checkout) {
  const Finding& finding = annotation.finding;
  Json result;
  result["ruleId"] = finding.rule;
  const std::span rules = all_rules();
  const auto rule = std::ranges::find(rules, finding.rule, &Rule::name);
  if (rule != rules.end()) result["ruleIndex"] = rule - rules.begin();
  result["level"] = to_string(finding.severity);
  result["message"] = text_object(message_of(annotation));
  result["locations"].push_back(location_of(finding.where, checkout));
  for (std::size_t i = 0; i < finding.related.size(); ++i) {
    Json related = location_of(finding.related[i].where, checkout);
    related["id"] = i + 1;
    related["message"] = text_object(literal(finding.related[i].message));
    result["relatedLocations"].push_back(std::move(related));
  }
  if (!finding.fix.edits.empty()) result["fixes"].push_back(fix_of(finding.fix, checkout));
  result["partialFingerprints"]["primaryLocationLineHash"] = annotation.key + ":1";
  if (finding.is_new) result["baselineState"] = *finding.is_new ? "new" : "unchanged";
  return result;
}

Json rule_of(const Rule& rule) {
  const RuleDoc& doc = rule.doc;
  Json object;
  object["id"] = rule.name;
  object["shortDescription"] = text_object(shortened(std::string(doc.what), longest_description));
  object["fullDescription"] =
      text_object(shortened(fmt::format("{} {}", doc.what, doc.why), longest_description));
  object["help"] = text_object(fmt::format("{}\n\n{}", doc.fix, doc.limits));
  object["help"]["markdown"] = rule_to_markdown(rule);
  return object;
}

Json invocation_of(const Review& review, std::size_t left_out) {
  Json invocation;
  invocation["executionSuccessful"] = true;
  const auto notify = [&](const char* level, const std::string& text) {
    invocation["toolExecutionNotifications"].push_back(
        {{"level", level}, {"message", text_object(literal(text))}});
  };
  for (const ProgramReview& each : review.programs) {
    if (each.head && !each.head->failure.empty()) {
      notify("warning",
             fmt::format("{} could not be analysed: {}", title_of(*each.head), each.head->failure));
    }
  }
  for (const std::string& note : review.notes) notify("note", note);
  if (left_out > 0) notify("warning", fmt::format("{} more results are left out", left_out));
  return invocation;
}

}  // namespace

std::string to_sarif(const Review& review, const Checkout& checkout) {
  const std::vector<Annotation> annotations = annotations_of(review, checkout);
  const std::size_t shown = std::min(annotations.size(), most_results);
  Json run;
  Json& driver = run["tool"]["driver"];
  driver["name"] = "vramfit";
  driver["semanticVersion"] = VRAMFIT_VERSION;
  for (const Rule* rule : all_rules()) driver["rules"].push_back(rule_of(*rule));
  run["invocations"].push_back(invocation_of(review, annotations.size() - shown));
  run["columnKind"] = "unicodeCodePoints";
  run["results"] = mapped(at_most(shown, annotations),
                          [&](const Annotation& each) { return result_of(each, checkout); });
  Json log;
  log["$schema"] = "https://json.schemastore.org/sarif-2.1.0.json";
  log["version"] = "2.1.0";
  log["runs"].push_back(std::move(run));
  return json_text(log);
}

}  // namespace vramfit
