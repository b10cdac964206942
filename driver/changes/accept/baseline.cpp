#include "driver/changes/accept/baseline.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "analyzer/support/input_error.h"
#include "analyzer/support/paths.h"
#include "driver/changes/accept/suppression.h"
#include "driver/changes/compare/site_pairs.h"
#include "rules/support/fingerprint.h"

namespace vramfit::changes {
namespace {

using Entry = Baseline::Entry;
using nlohmann::json;

bool is_of(const Entry& entry, const Result& result) {
  return entry.program == result.name && entry.scenario == result.scenario &&
         entry.device == result.target.device.name;
}

/// A fault belongs to its file, in whichever program; a sum belongs to its program.
std::string owner_of(const Entry& entry) {
  return rule_named(entry.rule).scope == Rule::Scope::Program || entry.file.empty()
             ? key_of(entry.program, entry.scenario)
             : entry.file;
}

Entry read_entry(const json& object) {
  const auto text = [&](const char* key) -> std::string {
    return object.contains(key) && !object[key].is_null() ? object[key].get<std::string>() : "";
  };
  for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
    if (text("severity") != to_string(severity)) continue;
    return {text("file"),    object.at("rule"), object.at("fingerprint"),
            text("program"), text("scenario"),  text("device"),
            severity,        text("message")};
  }
  throw InputError(fmt::format("'{}' is no severity", text("severity")));
}

}  // namespace

Baseline::Baseline(const std::filesystem::path& file)
    : folder_(real_path(std::filesystem::absolute(file).parent_path())) {}

Baseline Baseline::read(const std::filesystem::path& file) {
  Baseline baseline(file);
  std::ifstream stream(file);
  std::error_code ignored;
  if (!stream || std::filesystem::is_directory(file, ignored)) {
    throw InputError(
        fmt::format("cannot read '{}': {}", file.string(), std::strerror(stream ? EISDIR : errno)));
  }
  std::string why;
  try {
    const json root = json::parse(stream);
    if (root.at("baseline") != 1) throw InputError("this version reads `baseline` 1 only");
    if (!root.at("findings").is_array()) throw InputError("`findings` is not a list");
    for (const json& each : root["findings"]) baseline.entries_.push_back(read_entry(each));
    return baseline;
  } catch (const json::exception& error) {
    // The first word is the library's own code for the error.
    why = std::strchr(error.what(), ' ') + 1;
  } catch (const InputError& error) {
    why = error.what();
  }
  throw InputError(fmt::format("'{}' is not a baseline that `--write-baseline` wrote: {:.300}",
                               file.string(), why));
}

Entry Baseline::entry_for(const Finding& finding, const Result& result) const {
  const std::string& file = finding.where.file;
  return {file.empty() ? "" : real_path(file).lexically_relative(folder_).string(),
          finding.rule,
          finding.fingerprint,
          result.name,
          result.scenario,
          result.target.device.name,
          finding.severity,
          finding.message};
}

bool Baseline::is_gone(const Entry& entry) const {
  return !entry.file.empty() && !is_file(folder_ / entry.file);
}

/// A fault that several programs share is one entry: the result's own, or else the most severe.
std::vector<Entry> Baseline::entries_for(const Result& result) const {
  const auto rank = [&](const Entry& entry) {
    return std::pair(!is_of(entry, result), entry.severity);
  };
  std::map<std::string, Entry> best;
  for (const Entry& entry : entries_) {
    Entry& kept = best.try_emplace(key_of(entry.fingerprint, owner_of(entry)), entry).first->second;
    if (rank(entry) < rank(kept)) kept = entry;
  }
  std::vector<Entry> entries;
  entries.reserve(best.size());
  for (auto& [key, entry] : best) entries.push_back(std::move(entry));
  return entries;
}

void Baseline::apply(Result& result) const {
  const std::vector<Entry> accepted = entries_for(result);
  // Of two findings that are alike, the one that the base revision has is the accepted one.
  std::vector<Entry> found;
  std::vector<std::size_t> slots(result.findings.size());
  for (const bool is_new : {false, true}) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (result.findings[i].is_new.value_or(false) != is_new) continue;
      slots[i] = found.size();
      found.push_back(entry_for(result.findings[i], result));
    }
  }
  const auto identity = [](const Entry& each) {
    return key_of(each.rule, identity_of(each.fingerprint));
  };
  Pairing pairing(accepted, found);
  pairing.by(
      [&](const Entry& each) { return key_of(identity(each), owner_of(each), each.message); });
  pairing.by([&](const Entry& each) { return key_of(identity(each), owner_of(each)); });
  // A finding may have moved with its function or its file, if its own program had it before.
  pairing.by_likeness(
      [&](const Entry& old, const Entry& now) {
        return identity(old) == identity(now) && (is_of(old, result) || is_gone(old)) ? 1 : 0;
      },
      1);
  suppress(result, SuppressedFinding::By::Baseline, [&](std::size_t i) {
    const Entry* entry = pairing.base_of(slots[i]);
    return entry != nullptr && entry->severity <= result.findings[i].severity;
  });
}

void Baseline::accept(std::span<const Result> results) {
  std::erase_if(entries_, [&](const Entry& entry) {
    return is_gone(entry) || std::ranges::any_of(results, [&](const Result& result) {
             return result.failure.empty() && is_of(entry, result);
           });
  });
  for (const Result& result : results) {
    for (const Finding& finding : result.findings) {
      // A finding of a comparison is gone once the change is merged.
      if (finding.severity != Severity::Note && !rule_named(finding.rule).needs_base &&
          result.failure.empty())
        entries_.push_back(entry_for(finding, result));
    }
  }
}

std::string Baseline::text() const {
  json root{{"baseline", 1}, {"findings", json::array()}};
  for (const Entry& entry : std::set(entries_.begin(), entries_.end())) {
    json& object = root["findings"].emplace_back();
    object["file"] = entry.file;
    object["rule"] = entry.rule;
    object["fingerprint"] = entry.fingerprint;
    object["program"] = entry.program;
    if (!entry.scenario.empty()) object["scenario"] = entry.scenario;
    object["device"] = entry.device;
    object["severity"] = to_string(entry.severity);
    object["message"] = entry.message;
  }
  return root.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace vramfit::changes
