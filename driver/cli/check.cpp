#include <fmt/format.h>

#include <array>
#include <csignal>
#include <fstream>
#include <iostream>
#include <memory>
#include <mutex>

#include "analyzer/support/input_error.h"
#include "driver/changes/git/git.h"
#include "driver/changes/git/revision.h"
#include "driver/cli/analysis_options.h"
#include "driver/cli/apply_fixes.h"
#include "driver/cli/commands.h"
#include "driver/cli/output_review.h"
#include "driver/cli/progress.h"
#include "driver/cli/watchdog.h"
#include "driver/pipeline/memos.h"
#include "driver/pipeline/pipeline.h"
#include "report/text/labels.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

constexpr unsigned most_blame_runs = 1000;
constexpr unsigned most_seconds = 1'000'000;

struct CheckCommand {
  AnalysisOptions analysis;
  ReviewOptions review;
  std::optional<FilePath> baseline;
  std::optional<FilePath> baseline_to_write;
  bool no_baseline = false;
  bool is_pre_commit = false;
  unsigned time_limit = 0;
  bool verify = false;
  bool fixes = false;
  bool seeks_no_fixes = false;
  bool is_report = false;
};

/// The words of the command line, but for the files and the base. Nor the program's own name: a
/// memo would read that large file.
std::vector<std::string> settings_in(const pipeline::Request& request) {
  std::vector<std::string> words;
  std::ifstream line("/proc/self/cmdline");
  line.ignore(std::numeric_limits<std::streamsize>::max(), '\0');
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  std::erase_if(words, [&](const std::string& word) {
    return std::ranges::count(request.sources.files, FilePath(word)) != 0 || word == request.base ||
           word.starts_with("--base=");
  });
  return words;
}

pipeline::Request request_for(const CheckCommand& command) {
  pipeline::Request request = request_of(command.analysis);
  request.settings = settings_in(request);
  request.selection.is_change |= command.is_pre_commit;
  if (command.is_pre_commit && !request.base)
    request.base = changes::pre_commit_base(request.sources.files);
  // With a base, git knows the files better: pre-commit names none that was deleted.
  if (command.is_pre_commit && request.base) request.sources.files.clear();
  request.baseline = command.baseline_to_write ? command.baseline_to_write : command.baseline;
  request.updates_baseline = command.baseline_to_write.has_value();
  request.ignores_baseline = command.no_baseline && !request.updates_baseline;
  std::vector<FilePath> inputs = request.sources.files;
  inputs.insert(inputs.end(), {request.configuration.file, request.baseline.value_or(""),
                               request.configuration.baseline.value_or("")});
  protect_inputs(command.review, inputs);
  request.explains = command.is_report || wants(command.review, Format::Html);
  if (!command.seeks_no_fixes) request.fixes = pipeline::Fixes::Cheap;
  if (command.verify) request.verifier = verifier_path();
  request.policy = command.review.policy;
  // Other tools compare these formats from run to run, and take what is absent as mended.
  request.selection.keeps_unchanged =
      request.policy.all_findings || request.explains || request.updates_baseline ||
      command.verify ||
      std::ranges::any_of(std::array{Format::Json, Format::Sarif, Format::Gitlab},
                          [&](Format each) { return wants(command.review, each); });
  return request;
}

void print_stats(const pipeline::Stats& stats) {
  constexpr std::array names{"finding programs",
                             "compiling and linking",
                             "executing",
                             "formulas",
                             "rules",
                             "comparison",
                             "replay",
                             "review"};
  std::cerr << "vramfit: stats:\n";
  for (const auto& [phase, time] : stats.wall_time)
    std::cerr << fmt::format("  {:8.3f} s  {}\n", time.count(),
                             names.at(static_cast<unsigned>(phase)));
  std::cerr << fmt::format("  files: {} compiled, {} from the cache\n", stats.files_compiled,
                           stats.files_cached);
  for (const auto& [program, scenario, device, text] : stats.programs) {
    std::cerr << fmt::format("  {} on {}:\n", printable(title_of(program, scenario)),
                             printable(device));
    for (const std::string& line : changes::split(text, '\n'))
      std::cerr << "    " << printable(line) << '\n';
  }
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes)
    std::cerr << fmt::format("vramfit: note: {}\n", printable(note));
}

/// Returns the main output.
std::string write_outcome(const pipeline::Outcome& outcome, const pipeline::Request& request,
                          const CheckCommand& command) {
  print_notes(outcome.notes);
  if (outcome.baseline) write_output(*outcome.baseline, {.file = request.baseline});

  const std::vector<Result>& results = outcome.results;
  const bool compares = !outcome.review.base.empty();
  const auto text = [&](TextStyle style) {
    style.hides_old = outcome.review.hides_old;
    style.omits_summaries = style.hides_old && request.selection.is_change;
    const std::string own = (command.is_report ? report_to_text : to_text)(results, style);
    return compares ? own + (own.empty() || own.ends_with("\n\n") ? "" : "\n") +
                          changes_to_text(as_shown(outcome.review))
                    : own;
  };
  const auto json = [&] { return compares ? to_json(results, outcome.review) : to_json(results); };
  OwnFormats own{text, json,
                 [&](const TextStyle& style) { return report_to_html(results, style); }};
  if (command.is_report)
    own.markdown = [&](const TextStyle& style) { return report_to_markdown(results, style); };
  return write_outputs(outcome.review, own, command.review);
}

/// Where the run is stopped, this prints what is finished and ends the process.
pipeline::Outcome run_watched(pipeline::Request& request, const CheckCommand& command) {
  std::mutex lock;
  Progress progress;
  std::vector<Result> finished;
  const pipeline::Request given = request;
  Watchdog watchdog(command.time_limit, [&](bool is_interrupted) {
    lock.lock();
    progress.show("");
    const pipeline::Outcome outcome = pipeline::unfinished(
        given, finished,
        is_interrupted ? "the run was interrupted"
                       : fmt::format("the time limit of {} s was reached", command.time_limit));
    try {
      // Ctrl-C must not cost the user an earlier, whole result.
      CheckCommand shown = command;
      if (is_interrupted && command.review.output.file) shown.review.output = {};
      if (is_interrupted) shown.review.further_outputs.clear();
      write_outcome(outcome, given, shown);
    } catch (const InputError& error) {
      std::cerr << "vramfit: error: " << printable(error.what()) << '\n';
      return 2;
    }
    return is_interrupted ? 128 + SIGINT : (outcome.passes ? 0 : 1);
  });
  request.progress = [&](const std::string& line) {
    const std::scoped_lock held(lock);
    progress.show(line);
  };
  request.on_result = [&](const Result& result) {
    const std::scoped_lock held(lock);
    finished.push_back(result);
  };
  request.guard_crashes = [&](std::size_t tasks) {
    watchdog.pause();
    auto guard = std::make_unique<CrashGuard>(tasks);
    watchdog.resume();
    return guard;
  };
  return pipeline::run(request);
}

/// Empty unless there is one output, which depends on nothing but the results.
std::optional<pipeline::RunMemo> memo_of(pipeline::Request& request, const ReviewOptions& review) {
  const bool is_own = wants(review, Format::Text) || wants(review, Format::Json);
  if (!is_own || !review.further_outputs.empty()) return std::nullopt;
  return pipeline::RunMemo(request, wants_colour(review.output) ? "colour" : "plain");
}

/// The check that follows is of the files as this leaves them.
void make_fixes(const CheckCommand& command) {
  pipeline::Request request = request_for(command);
  request.fixes = pipeline::Fixes::All;
  request.explains = false;
  request.verifier.reset();
  apply_fixes(run_watched(request, command).results);
}

bool run_check(const CheckCommand& command) {
  if (command.fixes) make_fixes(command);
  pipeline::Request request = request_for(command);
  const std::optional<pipeline::RunMemo> memo = memo_of(request, command.review);
  if (const std::optional<pipeline::KeptRun> known = memo ? memo->find() : std::nullopt) {
    print_notes(known->notes);
    write_output(known->output, command.review.output);
    return known->passes;
  }
  const pipeline::Outcome outcome = run_watched(request, command);
  const std::string text = write_outcome(outcome, request, command);
  if (outcome.stats) print_stats(*outcome.stats);
  if (!outcome.error.empty()) throw InputError(outcome.error);
  if (memo) memo->store(outcome, text);
  return outcome.passes;
}

Action declare(OptionSet& options, bool is_report) {
  const auto check = std::make_shared<CheckCommand>();
  check->is_report = is_report;
  declare_analysis(options, check->analysis);
  declare_review(options, check->review, true);
  pipeline::Selection& selection = check->analysis.request.selection;
  options.flag("--changed",
               "The files are those of a commit: check the functions and the small programs that "
               "they reach. With --base and no file, all that differ",
               selection.is_change);
  options.flag("--pre-commit", "As --changed, against the revision that pre-commit means",
               check->is_pre_commit);
  options.flag("--whole-programs", "With --changed, analyse programs of any size",
               selection.whole_programs);
  options.word("--base", "REF", "Also analyse this git revision, and report the change",
               check->analysis.request.base);
  options.flag("--all-findings", "With --base, also show and fail on the findings that it has too",
               check->review.policy.all_findings);
  options.count("--time-limit", "Stop after this many seconds, and report what is finished",
                check->time_limit, most_seconds);
  options.count("--blame-runs",
                "How often a program is analysed again to find the changed line that caused a "
                "finding (default: 24 at most)",
                check->analysis.request.blame_runs, most_blame_runs);
  options.word("--baseline", "FILE", "Pass over the findings that this file accepts",
               check->baseline);
  options.word("--write-baseline", "FILE",
               "Accept the errors and warnings of this run, and write them here",
               check->baseline_to_write);
  options.flag("--no-baseline", "Pass over no finding for a baseline's sake", check->no_baseline);
  options.flag("--fix", "Make the fixes that remove a finding and add none, and check again",
               check->fixes);
  options.flag("--no-fix-search", "Spend no time on finding fixes to show", check->seeks_no_fixes);
  options.flag("--verify", "Replay on this machine's GPU, and mark findings confirmed or refuted",
               check->verify);
  return [check] { return run_check(*check); };
}

}  // namespace

Action declare_check(OptionSet& options) { return declare(options, false); }

Action declare_report(OptionSet& options) { return declare(options, true); }

}  // namespace vramfit
