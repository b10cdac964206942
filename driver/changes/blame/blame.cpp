#include "driver/changes/blame/blame.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "analyzer/support/paths.h"
#include "analyzer/support/strings.h"
#include "driver/changes/blame/cause_search.h"
#include "driver/project/sources/words.h"
#include "report/text/text_layout.h"
#include "rules/support/fingerprint.h"

namespace vramfit::changes {
namespace {

constexpr std::size_t longest_code = 120;

std::string code_text(const SourceLine& line) {
  return '`' + shortened(line.code, longest_code) + '`';
}

std::vector<std::string> numbers_in(const SourceLine& line) {
  std::vector<std::string> tokens = tokens_of(line.code);
  std::erase_if(tokens, [](const std::string& token) {
    return std::isdigit(static_cast<unsigned char>(token[0])) == 0;
  });
  return tokens;
}

/// What a finding is about. It only decides which edits are tried first.
class Clues {
 public:
  Clues(const Finding& finding, const ProgramReview& program) {
    add_place(finding.where);
    for (const std::string& name : finding.names) add_names(name);
    for (const Related& related : finding.related) add_place(related.where);
    for (const SiteChange& change : program.sites) {
      if (change.head) add_names(change.head->name + ' ' + change.head->size);
    }
  }

  [[nodiscard]] int weigh(const Edit& edit, const std::filesystem::path& file) const {
    const std::string code = edit.before.code + ' ' + edit.after.code;
    const std::string lower = lower_case(code);
    const auto is_clue = [&](const std::string& token) { return names_.contains(token); };
    int weight = std::ranges::any_of(tokens_of(code), is_clue) ? 2 : 0;
    if (lower.find("alloc") != std::string::npos || lower.find("free") != std::string::npos)
      ++weight;
    if (edit.kind == Edit::Kind::Moved) return weight - 4;
    if (edit.kind != Edit::Kind::Removed && lines_.contains({file, edit.at.line + 1})) weight += 2;
    if (edit.kind == Edit::Kind::Changed)
      weight += numbers_in(edit.before) == numbers_in(edit.after) ? 1 : 4;
    return weight;
  }

 private:
  void add_place(const Location& where) {
    if (!where.file.empty()) lines_.emplace(real_path(where.file), where.line);
  }

  void add_names(const std::string& code) {
    for (std::string& token : tokens_of(code)) {
      if (std::isalpha(static_cast<unsigned char>(token[0])) != 0) names_.insert(std::move(token));
    }
  }

  std::set<std::string> names_;
  std::set<std::pair<std::filesystem::path, std::size_t>> lines_;
};

std::ptrdiff_t count_like(const Finding& finding, const ProgramSummary& program) {
  return std::ranges::count_if(program.findings, [&](const Finding& other) {
    return identity_of(other.fingerprint) == identity_of(finding.fingerprint) &&
           other.severity <= finding.severity;
  });
}

bool lies_on(const Location& where, const Edit& edit, const Edits& edits) {
  return where.line == edit.at.line + 1 && real_path(where.file) == edits.path_of(edit);
}

void move_finding(Finding& finding, const Edit& cause, const Edits& edits) {
  const std::string label = std::exchange(finding.label, what_happened(cause, edits));
  if (finding.where.file.empty() || !lies_on(finding.where, cause, edits)) {
    const Location former = std::exchange(finding.where, edits.place_of(cause));
    std::vector<Related>& related = finding.related;
    const auto known = std::ranges::find(related, former, &Related::where);
    if (known != related.end()) {
      std::rotate(related.begin(), known, known + 1);
    } else if (!former.file.empty()) {
      related.insert(related.begin(), {former, label.empty() ? "it shows here" : label});
    }
  }
}

class Blamer {
 public:
  Blamer(const ProgramReview& program, const BlameRequest& request, const Edits& edits,
         unsigned& runs_left)
      : program_(program),
        request_(request),
        source_(edits),
        edits_(edits.all()),
        runs_left_(runs_left) {
    for (std::size_t i = 0; i < edits_.size(); ++i) {
      if (request.reads(request.edits.path_of(edits_[i]))) relevant_.push_back(i);
    }
  }

  /// Returns false and does nothing, unless it finds causes for this share of the effect.
  bool place(Finding& finding, double least_share) {
    const std::optional<Yardstick> yardstick = yardstick_for(finding, program_, request_.threshold);
    if (!yardstick && is_on_new_line(finding)) return true;
    const Clues clues(finding, program_);
    const std::vector<Suspects> causes =
        find_causes({ordered(clues), [&](std::size_t edit) { return edits_[edit].hunk; },
                     [&](const EditSet& edits) { return share_of(edits, finding, yardstick); },
                     [&] { return runs_left_ > 0; }});
    double share = 0;
    for (const Suspects& cause : causes) share += cause.measured ? cause.share : 0;
    if (causes.empty() || share < least_share) return false;
    const Suspects& first = causes.front();
    const auto weight = [&](std::size_t i) { return weigh(clues, i); };
    const std::size_t likeliest = std::ranges::max(first.edits, {}, weight);
    if (!first.measured && first.edits.size() > 1 && weight(likeliest) <= 0) return false;
    move_finding(finding, edits_[likeliest], request_.edits);
    finding.notes.insert(finding.notes.begin(), evidence(first, yardstick));
    for (std::size_t i = 1; i < causes.size(); ++i) {
      const Edit& other = edits_[causes[i].edits.front()];
      finding.related.insert(finding.related.begin() + std::min(i, finding.related.size()),
                             {request_.edits.place_of(other),
                              "another cause: " + what_happened(other, request_.edits)});
    }
    return true;
  }

 private:
  [[nodiscard]] int weigh(const Clues& clues, std::size_t edit) const {
    return clues.weigh(edits_[edit], request_.edits.path_of(edits_[edit]));
  }

  [[nodiscard]] bool is_on_new_line(const Finding& finding) const {
    return std::ranges::any_of(relevant_, [&](std::size_t i) {
      return edits_[i].kind == Edit::Kind::Added &&
             lies_on(finding.where, edits_[i], request_.edits);
    });
  }

  /// Each hunk ranks as its likeliest edit does.
  [[nodiscard]] EditSet ordered(const Clues& clues) const {
    std::map<std::size_t, int> weights;
    std::map<std::size_t, int> by_hunk;
    for (const std::size_t i : relevant_) {
      const int weight = weights[i] = weigh(clues, i);
      int& best = by_hunk.try_emplace(edits_[i].hunk, weight).first->second;
      best = std::max(best, weight);
    }
    EditSet edits = relevant_;
    std::ranges::sort(edits, {}, [&](std::size_t i) {
      return std::tuple(-by_hunk[edits_[i].hunk], edits_[i].hunk, -weights[i], i);
    });
    return edits;
  }

  /// Null where the run tells nothing, or none is left.
  const ProgramSummary* without(EditSet edits) {
    std::ranges::sort(edits);
    auto trial = trials_.find(edits);
    if (trial == trials_.end()) {
      if (runs_left_ == 0) return nullptr;
      --runs_left_;
      trial = trials_.emplace(edits, request_.rerun(source_.undone(edits))).first;
    }
    return trial->second ? &*trial->second : nullptr;
  }

  std::optional<double> share_of(const EditSet& edits, const Finding& finding,
                                 const std::optional<Yardstick>& yardstick) {
    const ProgramSummary* trial = without(edits);
    if (trial == nullptr) return std::nullopt;
    if (!yardstick)
      return count_like(finding, *trial) < count_like(finding, *program_.head) ? 1 : 0;
    const std::optional<double> value = measure(*yardstick, *trial);
    if (!value) return std::nullopt;
    const double now = *measure(*yardstick, *program_.head);
    return (now - *value) / (now - *measure(*yardstick, *program_.base));
  }

  std::string evidence(const Suspects& cause, const std::optional<Yardstick>& yardstick) {
    const std::size_t count = cause.edits.size();
    if (!cause.measured) {
      return count == 1 ? "this is the only line of the program's code that changed"
                        : fmt::format(
                              "this is the likeliest of {} changed lines; undoing them "
                              "did not confirm it",
                              count);
    }
    return fmt::format(
        "without this edit{}, {}", count == 1 ? "" : fmt::format(" and {} more", count - 1),
        yardstick ? state_text(*yardstick, *without(cause.edits)) : "this is not reported");
  }

  const ProgramReview& program_;
  const BlameRequest& request_;
  const Edits& source_;
  std::span<const Edit> edits_;
  unsigned& runs_left_;
  EditSet relevant_;
  std::map<EditSet, std::optional<ProgramSummary>> trials_;
};

}  // namespace

std::string what_happened(const Edit& edit, const Edits& edits) {
  switch (edit.kind) {
    case Edit::Kind::Changed:
      return "this line was " + code_text(edits.old_line_of(edit));
    case Edit::Kind::Added:
      return "this line is new";
    case Edit::Kind::Removed:
      return code_text(edits.old_line_of(edit)) + " was removed here";
    case Edit::Kind::Moved:
      break;
  }
  return "this line was moved here";
}

void place_by_text(const Edits& edits, Finding& fault) {
  const auto name = fault.names.empty() ? std::vector<std::string>() : tokens_of(fault.names[0]);
  const Edit* release = nullptr;
  for (const Edit& edit : edits.all()) {
    if (edit.kind != Edit::Kind::Removed && lies_on(fault.where, edit, edits)) {
      // The fault came with its line from another function.
      fault.is_new = edit.kind != Edit::Kind::Moved;
      return;
    }
    const std::vector<std::string> old = tokens_of(edit.before.code);
    if (edit.kind != Edit::Kind::Moved && !name.empty() &&
        std::ranges::count(old, name.back()) != 0 &&
        std::ranges::any_of(old, project::names_release))
      release = &edit;
  }
  if (release != nullptr) move_finding(fault, *release, edits);
}

void place_on_causes(const ProgramReview& program, const BlameRequest& request,
                     Findings& findings) {
  unsigned runs_left = request.most_runs;
  Blamer renames_aside(program, request, request.apart_from_renames, runs_left);
  Blamer literal(program, request, request.edits, runs_left);
  for (Finding& finding : findings) {
    if (finding.is_new != true || finding.severity == Severity::Note ||
        finding.rule == allocation_growth.name || finding.rule == not_analysed.name)
      continue;
    // What looks like a new name may be another constant, and then it is the cause.
    if (!renames_aside.place(finding, 0.5)) literal.place(finding, 0);
  }
}

}  // namespace vramfit::changes
