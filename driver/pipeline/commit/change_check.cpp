#include "driver/pipeline/commit/change_check.h"

#include <fmt/format.h>

#include "analyzer/support/input_error.h"
#include "analyzer/support/lists.h"
#include "driver/changes/blame/blame.h"
#include "driver/changes/compare/compare.h"
#include "driver/pipeline/commit/growth_findings.h"
#include "driver/pipeline/commit/unseen_code.h"
#include "driver/project/sources/words.h"
#include "rules/support/fingerprint.h"

namespace vramfit::pipeline {
namespace {

using project::FileId;
using project::FileIds;

/// Files without an edit that are compiled for what the change does to them.
constexpr std::size_t most_unedited_roots = 3;
/// Files that are linked in for the functions that a changed size goes to.
constexpr std::size_t most_callee_files = 3;
constexpr std::size_t largest_callee_file = 100'000;
constexpr unsigned glance_divisor = 5;

FilePath file_of(const SourceCommand& command) {
  return real_path(command.directory / command.file);
}

class ChangeChecker {
 public:
  ChangeChecker(const ChangeContext& context, Analysed& head)
      : context_(context), map_(context.repository.map()), reach_(context.reach), head_(head) {
    if (context.base != nullptr) growth_.emplace(context);
    unseen_.emplace(context, growth_ ? &growth_->causes : nullptr);
  }

  void run() && {
    FileIds needed;
    FileIds users;
    for (const FileId root : reach_.roots()) {
      if (excludes_path(context_.request.configuration, map_.path(root))) continue;
      if (reach_.edited().contains(root) || holds_edited_function(root)) {
        needed.push_back(root);
      } else {
        users.push_back(root);
      }
    }
    compile_ahead(needed);
    for (std::size_t i = 0; i < needed.size(); ++i) {
      context_.monitor.at_program(i + 1, needed.size(), shown(map_.path(needed[i])));
      check_root(needed[i]);
    }
    std::size_t checked = 0;
    for (const FileId root : users) {
      // One user of a changed constant shows that it matters.
      if (checked == most_unedited_roots || (checked > 0 && growth_ && !growth_->empty())) break;
      if (growth_ && !has_changed_request(root, compiled_)) continue;
      context_.monitor.at_program(checked + 1, users.size(), shown(map_.path(root)));
      checked += check_root(root) ? 1 : 0;
    }
    context_.monitor.end_progress();
    if (growth_) {
      for (auto& [owner, finding] : growth_->findings()) add_growth(owner, std::move(finding));
    }
    for (auto& [owner, finding] : unseen_->findings()) add(owner, std::move(finding));
  }

 private:
  /// Whether an edit flows into a statement of the file, or of its headers, that may allocate.
  bool has_changed_request(FileId root, const std::set<FileId>& left_out = {}) {
    return std::ranges::any_of(reach_.all(), [&](const changes::Reached& each) {
      if (left_out.contains(each.file) || !map_.is_or_includes(root, each.file)) return false;
      if (each.definition->is_device_code) return true;
      return each.definition->kind == project::Definition::Kind::Function &&
             std::ranges::any_of(
                 map_.listing(each.file).code_in(each.definition->lines), [&](project::Word word) {
                   return word.text != each.definition->name() &&
                          (map_.may_allocate(word.text) || project::is_tensor_factory(word.text)) &&
                          growth_->causes.behind(each.file, {word.line, word.line}) != nullptr;
                 });
    });
  }

  /// Gives every core work.
  void compile_ahead(FileIds roots) {
    std::erase_if(roots, [&](FileId root) { return holder_of(root) || !checks_files(); });
    context_.monitor.enter(Phase::Compile);
    FileIds compared = roots;
    std::erase_if(compared, [&](FileId root) { return !growth_ || !reaches_allocation(root); });
    if (roots.size() == 1) {
      for (const CompileRequest& sources : requests_for(compared))
        fill_cache(context_.monitor.watching(sources), at_base(*context_.base, sources));
      return;
    }
    for (const CompileRequest& sources : requests_for(roots))
      fill_cache(context_.monitor.watching(sources));
    for (const CompileRequest& sources : requests_for(compared))
      fill_cache(context_.monitor.watching(at_base(*context_.base, sources)));
  }

  /// One for the roots that need their device code, and one for the others.
  std::vector<CompileRequest> requests_for(const FileIds& roots) {
    std::vector<CompileRequest> requests;
    for (const FileId root : roots) {
      Job job = job_for(root);
      switch_on(root, job);
      job.sources.is_host_only = !reaches_kernel(root);
      job.sources.commands.resize(1);
      const auto same =
          std::ranges::find(requests, job.sources.is_host_only, &CompileRequest::is_host_only);
      if (same == requests.end()) {
        requests.push_back(std::move(job.sources));
      } else {
        same->commands.push_back(job.sources.commands.front());
      }
    }
    return requests;
  }

  bool reaches_allocation(FileId root) {
    return std::ranges::any_of(reach_.all(), [&](const changes::Reached& each) {
      return each.file == root && map_.may_allocate(*each.definition);
    });
  }

  [[nodiscard]] bool checks_files() const {
    return context_.request.selection.is_change && context_.request.selection.shard == 1;
  }

  /// Adds the macros that turn the changed lines on.
  GuessedCommand switch_on(FileId root, Job& job) {
    std::vector<SourceCommand>& commands = job.sources.commands;
    std::vector<std::string> flags = std::ranges::find(commands, map_.path(root), file_of)->flags;
    std::ranges::copy(job.sources.flags, std::back_inserter(flags));
    GuessedCommand turned = context_.repository.turning_on(root, flags, reach_.lines());
    for (SourceCommand& command : commands) append_new(turned.switches, command.flags);
    return turned;
  }

  /// Whether it is the first to include an edited header that has a reached function.
  bool holds_edited_function(FileId root) {
    bool is_first = false;
    for (const changes::Reached& each : reach_.all()) {
      if (each.definition->kind == project::Definition::Kind::Function && each.calls == 0 &&
          reach_.edited().contains(each.file) && map_.is_or_includes(root, each.file))
        is_first |= headers_.insert(each.file).second;
    }
    return is_first;
  }

  /// The first result whose program has the file.
  std::optional<std::size_t> holder_of(FileId root) {
    for (std::size_t i = 0; i < head_.origins.size(); ++i) {
      if (head_.origins[i] &&
          std::ranges::count(head_.origins[i]->job.sources.commands, map_.path(root), file_of) != 0)
        return i;
    }
    return std::nullopt;
  }

  SourceCommand command_for(FileId file) {
    const auto listed = head_.commands.find(map_.path(file));
    if (listed != head_.commands.end()) return listed->second;
    SourceCommand command{shown(map_.path(file)), context_.repository.guess(file).flags};
    if (!is_source(command.file)) command.flags.insert(command.flags.end(), {"-x", "cu"});
    return command;
  }

  Job job_for(FileId root) {
    const Request& request = context_.request;
    Job job;
    job.request = &request;
    job.name = shown(map_.path(root));
    job.sources = request.sources;
    project::RunSettings configured;
    configured.machine = request.configuration.machine;
    job.run.machine = layered(request.run, configured).machine;
    job.run.effort = request.run.effort;
    job.run.stats = request.run.stats;
    job.target = targets_of(job.run.machine).front();
    job.sources.files.clear();
    job.sources.cuda_path = head_.cuda_path;
    job.sources.commands = {command_for(root)};
    for (const changes::Reached& each : reach_.all()) {
      if (each.file == root && each.through && !map_.is_or_includes(root, *each.through))
        link(*each.through, job);
    }
    aim_sources(job);
    return job;
  }

  void link(FileId file, Job& job) {
    std::vector<SourceCommand>& commands = job.sources.commands;
    if (std::ranges::count(commands, map_.path(file), file_of) == 0)
      commands.push_back(command_for(file));
  }

  /// Returns whether it compiled anything.
  bool check_root(FileId root) {
    const std::optional<std::size_t> holder = holder_of(root);
    if (holder ? !growth_ : !checks_files()) return false;
    Job job = holder ? head_.origins[*holder]->job : job_for(root);
    job.run.stats = context_.request.run.stats;
    const GuessedCommand turned = switch_on(root, job);
    switches_ = turned.switches;
    compiled_.insert(map_.with_headers(root).begin(), map_.with_headers(root).end());
    const std::size_t owner = holder ? *holder : add_result(job);
    if (!switches_.empty()) head_.notes.push_back(switch_note(shown(map_.path(root)), switches_));
    job.sources.is_host_only = (holder && switches_.empty()) || !reaches_kernel(root);
    try {
      const auto key = std::pair(owner, switches_);
      if (!checks_.contains(key))
        checks_[key] = check_job(job, root, owner, !holder || !switches_.empty());
      unseen_->add(root, turned.flags, checks_.at(key), owner);
    } catch (const InputError& error) {
      add(owner, not_analysed_finding(first_edit_in(root),
                                      fmt::format("this file was not analysed: {}", error.what())));
    }
    if (!holder && context_.request.on_result) context_.request.on_result(head_.results[owner]);
    return true;
  }

  bool reaches_kernel(FileId root) {
    return std::ranges::any_of(reach_.all(), [&](const changes::Reached& each) {
      return each.definition->is_device_code && map_.is_or_includes(root, each.file);
    });
  }

  Location first_edit_in(FileId root) {
    const auto line = std::ranges::find(reach_.lines(), root, &project::FileLine::file);
    return {shown(map_.path(root)), line != reach_.lines().end() ? line->line : 1, 1};
  }

  FunctionCheck check_job(const Job& job, FileId root, std::size_t owner, bool wants_faults) {
    // Where the text shows no size that has changed, a glance will do.
    const unsigned budget_divisor =
        !growth_ || reach_.edits_release() || has_changed_request(root) ? 1 : glance_divisor;
    FunctionCheck now = check_functions(
        context_, job, {wants_faults, reach_.edits_release(), budget_divisor, &done_[switches_]});
    Findings faults = now.faults;
    if (growth_ && (!faults.empty() || asks_for_memory(now))) {
      const std::optional<FunctionCheck> old = check_base(job, root, owner, now);
      if (old) mark_new_faults(*old, now, faults);
      if (old && !old->surveys.empty()) compare(job, root, owner, *old, now);
      if (old) growth_->add_statics(*old, now, owner);
    }
    find_fixes(context_, job, now, faults);
    for (Finding& fault : faults) add(owner, std::move(fault));
    return now;
  }

  bool asks_for_memory(const FunctionCheck& check) {
    return !check.statics.empty() ||
           std::ranges::any_of(check.surveys, [&](const SizeSurvey& survey) {
             return !survey.footprint.allocations.empty() ||
                    std::ranges::any_of(survey.unseen, [&](const UnseenCall& call) {
                      return growth_->may_allocate(survey.footprint.sites[call.site]);
                    });
           });
  }

  std::optional<FunctionCheck> check_base(const Job& job, FileId root, std::size_t owner,
                                          const FunctionCheck& now) {
    try {
      return check_base_functions(context_, job, now);
    } catch (const InputError& error) {
      const std::string message =
          fmt::format("{} has no base to compare with: {}", job.name, error.what());
      if (has_changed_request(root)) {
        add(owner, not_analysed_finding(first_edit_in(root), message));
      } else {
        head_.notes.push_back(message);
      }
      return std::nullopt;
    }
  }

  static std::size_t count_gaps(const FunctionCheck& check) {
    std::size_t count = check.omissions.size();
    for (const SizeSurvey& survey : check.surveys)
      count += std::ranges::count(survey.footprint.causes, Cause::Kind::Dropped, &Cause::kind);
    return count;
  }

  void mark_new_faults(const FunctionCheck& old, const FunctionCheck& now, Findings& faults) {
    changes::mark_new(old.faults, faults);
    // What did not compile before may have had the fault all along.
    const bool was_hidden = count_gaps(old) > count_gaps(now);
    for (Finding& fault : faults) {
      const project::FileLine place = line_of(map_, fault.where);
      if (was_hidden && growth_->causes.in_calls({&place, 1}) == nullptr) fault.is_new = false;
      if (fault.is_new == true) changes::place_by_text(context_.base->edits(), fault);
    }
  }

  /// Where a changed size leaves the files, it links in the callee's and compares again.
  void compare(Job job, FileId root, std::size_t owner, const FunctionCheck& old,
               const FunctionCheck& now) {
    const BaseComparison& base = *context_.base;
    const changes::SizeChanges sizes =
        compare_sizes(old.surveys, now.surveys, base.edits(), base.threshold());
    growth_->add(sizes, owner);
    const std::size_t linked = job.sources.commands.size();
    for (const Site& call : sizes.unfollowed) {
      if (call.call.empty() || !growth_->may_allocate(call) ||
          job.sources.commands.size() > most_callee_files)
        continue;
      const FileIds definers = map_.definers_of(callee_name(call), root);
      if (!definers.empty() && map_.text(definers[0]).size() <= largest_callee_file &&
          head_.results[owner].is_file_check)
        link(definers[0], job);
    }
    if (job.sources.commands.size() == linked) return;
    for (SourceCommand& command : job.sources.commands) append_new(switches_, command.flags);
    job.sources.is_host_only = true;
    try {
      const FunctionCheck wider = check_functions(context_, job, {.wants_faults = false});
      compare(job, root, owner, check_base_functions(context_, job, wider), wider);
    } catch (const InputError&) {
      // The files were a guess, and may define one name twice.
      return;
    }
  }

  std::size_t add_result(const Job& job) {
    Result& result = head_.results.emplace_back(without_bounds(job));
    result.is_file_check = true;
    head_.origins.emplace_back();
    return head_.results.size() - 1;
  }

  void add(std::size_t owner, Finding finding) {
    Result& result = head_.results[owner];
    const auto is_same = [&](const Finding& other) {
      return other.rule == finding.rule && other.where.line == finding.where.line &&
             real_path(other.where.file) == real_path(finding.where.file) &&
             other.names == finding.names;
    };
    for (const Result& each : head_.results) {
      if (std::ranges::any_of(each.findings, is_same)) return;
    }
    Findings one{std::move(finding)};
    if (one[0].fingerprint.empty()) add_fingerprints({}, result.target, one);
    if (one[0].rule == not_analysed.name && growth_) one[0].is_new = true;
    apply_rule_settings(context_.request.configuration, one);
    std::ranges::move(one, std::back_inserter(result.findings));
    sort_by_severity(result.findings);
  }

  /// A new `leak`, or a program's `peak-regression`, says the same and more. A library's entries
  /// would each repeat it.
  void add_growth(std::size_t owner, Finding growth) {
    std::set<std::pair<FilePath, unsigned>> places{
        {real_path(growth.where.file), growth.where.line}};
    for (const Related& each : growth.related)
      places.emplace(real_path(each.where.file), each.where.line);
    const auto says_so = [&](const Finding& other) {
      return other.rule == peak_regression.name &&
             std::ranges::any_of(other.related, [&](const Related& each) {
               return places.contains({real_path(each.where.file), each.where.line});
             });
    };
    const auto is_its_leak = [&](const Finding& other) {
      return other.rule == "leak" && other.is_new == true && !other.names.empty() &&
             other.names.front() == growth.names.front();
    };
    for (std::size_t i = 0; i < head_.results.size(); ++i) {
      Findings& findings = head_.results[i].findings;
      if (growth.related.size() <= 1 && std::ranges::any_of(findings, is_its_leak)) return;
      if (head_.results[i].footprint.library && head_.origins[i]->job.run.entry.empty()) {
        std::erase_if(findings, says_so);
      } else if (std::ranges::any_of(findings, says_so)) {
        return;
      }
    }
    add(owner, std::move(growth));
  }

  const ChangeContext& context_;
  project::SourceMap& map_;
  changes::ChangeReach& reach_;
  Analysed& head_;
  std::optional<GrowthFindings> growth_;
  std::optional<UnseenCode> unseen_;
  std::vector<std::string> switches_;  ///< Of the root that is being checked.
  std::map<std::vector<std::string>, std::set<std::pair<Location, std::string>>> done_;
  std::set<FileId> headers_;
  std::set<FileId> compiled_;  ///< The roots so far, and their headers.
  std::map<std::pair<std::size_t, std::vector<std::string>>, FunctionCheck> checks_;
};

}  // namespace

void check_change(const ChangeContext& context, Analysed& head) {
  ChangeChecker(context, head).run();
}

}  // namespace vramfit::pipeline
