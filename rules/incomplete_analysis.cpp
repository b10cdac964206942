#include <fmt/format.h>

#include <array>
#include <map>
#include <regex>
#include <set>

#include "analyzer/estimate/verdict.h"
#include "analyzer/support/lists.h"
#include "rules/support/fingerprint.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "Something kept the result from being exact, or the verdict from being certain.",
    .why =
        "What is not known never counts as zero. It widens the bounds or removes the upper one, "
        "and a program without an upper bound is never said to fit. Nor is one that ends before "
        "its "
        "GPU code, or gives up because it finds too little memory on the card.",
    .example =
        "fscanf(file, \"%d\", &n);\n"
        "cudaMalloc(&data, n * sizeof(float));  // n comes from a file\n",
    .fix =
        "Follow the note's advice: give the program's arguments, its input files, its other source "
        "files, its include paths, more `--effort` or a trace, or check the value against a limit "
        "in the program.",
    .limits =
        "Unknown values that cannot change the result are not reported. Each missing header and "
        "each "
        "library without a model gets one note, as do the long loops of one file where there are "
        "many. Twenty are listed at most. A library's entries "
        "get "
        "no other: their JSON has the rest, as `unknowns`."};

constexpr std::size_t most_causes = 20;
constexpr std::size_t most_loops = 3;
constexpr const char* give_arguments =
    "give the program's arguments with --args=\"...\", or --args= for none";

constexpr const char* give_files =
    "give --read-inputs a folder that holds the file, and run where the program would";

constexpr const char* check_value =
    "a check of the value against a limit, before it is used, would bound the result";

constexpr const char* give_trace =
    "record a run with `vramfit verify trace --format json` and give it with --measured";

constexpr const char* give_effort = "give --effort 10 to follow ten times as much of the run";

/// Names such as `$ROWS` and `grid->width` mean something else to a shell.
std::string as_shell_word(const std::string& word) {
  if (std::regex_match(word, std::regex(R"([\w.=]+)"))) return word;
  return "'" + std::regex_replace(word, std::regex("'"), R"('\'')") + "'";
}

std::string remedy(const Cause& cause) {
  switch (cause.kind) {
    case Cause::Kind::Environment:
      if (const auto* variable = std::get_if<origins::Environment>(&cause.origin))
        return "give its value with --env " + as_shell_word(variable->name + "=VALUE");
      [[fallthrough]];
    case Cause::Kind::File:
      return is_readable_file(cause.origin) ? give_files : check_value;
    case Cause::Kind::Thread:
      return fmt::format("timing decides it: {}", give_trace);
    case Cause::Kind::Gpu:
      return fmt::format("a kernel decides it: {}, or check the value against a limit", give_trace);
    case Cause::Kind::Loop:
      return fmt::format("{}; or {}", give_effort, give_trace);
    case Cause::Kind::Argument:
      return give_arguments;
    case Cause::Kind::Unmodelled:
      if (!cause.provider.empty() && cause.provider != "std")
        return fmt::format(
            "say in vramfit.toml what the functions of `{}` take, or add the files that define "
            "them",
            cause.provider);
      return "if the function is part of the program, add the file that defines it";
    case Cause::Kind::Dropped:
      return "pass the include paths and macros that the file needs, after `--`";
    case Cause::Kind::Uninitialized:
      return "set the value before it is used";
    case Cause::Kind::Library:
      return fmt::format("the source does not say: {}", give_trace);
    case Cause::Kind::Budget:
      return fmt::format("analyse a shorter run, such as one with fewer steps, or {}", give_effort);
    default:
      return check_value;
  }
}

/// The first request whose size each cause leaves open.
std::map<CauseId, SiteId> open_sizes(const Footprint& footprint) {
  std::map<CauseId, SiteId> sites;
  for (const Allocation& request : footprint.allocations) {
    Uncertainties reasons;
    blame(request.bytes, reasons);
    for (const Uncertainty& reason : reasons) {
      if (reason.kind == Uncertainty::Kind::Value) sites.try_emplace(reason.id, request.site);
    }
  }
  return sites;
}

/// Those of a library's many entries are grouped more widely than those of one program.
std::string topic_of(const Cause& cause, bool is_library) {
  const bool is_undefined = std::holds_alternative<origins::Undefined>(cause.origin);
  if (is_undefined) return "library " + cause.provider;
  if (cause.kind == Cause::Kind::Dropped && (is_library || !cause.provider.empty()))
    return "header " + cause.provider;
  return is_library && cause.kind == Cause::Kind::Budget ? "budget" : "";
}

Finding about_cause(const RuleInput& in, CauseId id, std::string_view format) {
  const Cause& cause = in.footprint.causes.at(id);
  const std::string what =
      cause.what.empty() ? "a value that the analysis does not follow" : cause.what;
  Finding finding{.where = in.footprint.sites.at(cause.site).where,
                  .message = fmt::format(fmt::runtime(format), what),
                  .names = quoted_names(what),
                  .help = remedy(cause),
                  .topic = topic_of(cause, in.footprint.library.has_value())};
  add_path(in.footprint.sites[cause.site], finding.related);
  return finding;
}

Finding about_input(const RuleInput& in, const Input& input) {
  const std::string source = to_string(input.origin);
  const std::string origin = source == input.name ? "" : ", from " + source;
  std::vector<std::string> names = quoted_names(origin);
  names.insert(names.begin(), input.name);
  return {.where = in.footprint.sites.at(input.site).where,
          .message = fmt::format("the result depends on the input `{}`{}", input.name, origin),
          .names = std::move(names),
          .help = input.name == "argc"
                      ? give_arguments
                      : fmt::format(
                            "give its value with --set {}{}", as_shell_word(input.name + "=VALUE"),
                            is_readable_file(input.origin) ? ", or give --read-inputs" : "")};
}

std::string options_to_change(const EarlyExit& exit) {
  constexpr std::array options{"--args", "--set", "--read-inputs", "--gpus", "--device"};
  if (exit.settings.empty()) return "give --entry a function that uses the GPU";
  const auto names =
      mapped(exit.settings, [&](Setting each) { return options.at(static_cast<unsigned>(each)); });
  return fmt::format("give the program what it tests for with {}", fmt::join(names, " or "));
}

Finding about_early_exit(const RuleInput& in, const EarlyExit& exit) {
  const Site& test = in.footprint.sites.at(exit.test);
  const bool has_test = !test.where.file.empty();
  Finding finding{.where = test.where,
                  .message = "the run ends before its GPU code, so nothing was checked",
                  .label = has_test ? "this test turns it away" : "",
                  .help = options_to_change(exit)};
  if (exit.kind == EarlyExit::Kind::ShortOfMemory) {
    finding.message =
        fmt::format("the program {} up because {} has too little memory",
                    exit.depends_on_input ? "may give" : "gives", in.target.device.name);
    finding.label = "with more, this test goes the other way";
    finding.help =
        fmt::format("{}give --device a larger card",
                    exit.depends_on_input ? "fix the inputs with --args or --set, or " : "");
  }
  add_path(test, finding.related);
  return finding;
}

Finding about_failure(const RuleInput& in, SiteId end) {
  Finding finding{
      .where = in.footprint.sites.at(end).where,
      .message = "no run ends with status 0, so only what is allocated up to here is counted",
      .help =
          "check that --args, --device, --gpus and the input files are what the program expects"};
  const std::optional<EarlyExit>& exit = in.footprint.early_exit;
  if (!exit || in.footprint.sites.at(exit->test).where.file.empty()) return finding;
  finding.related.push_back({in.footprint.sites[exit->test].where,
                             "the run is turned away from its GPU code by the test"});
  if (!exit->settings.empty()) finding.help = options_to_change(*exit);
  return finding;
}

Finding describe(const RuleInput& in, const Uncertainty& uncertainty) {
  const auto at_site = [&](const char* message, const char* help) {
    return Finding{
        .where = in.footprint.sites.at(uncertainty.id).where, .message = message, .help = help};
  };
  switch (uncertainty.kind) {
    case Uncertainty::Kind::NoSuccess:
      return about_failure(in, uncertainty.id);
    case Uncertainty::Kind::EarlyExit:
      return about_early_exit(in, in.footprint.early_exit.value_or(EarlyExit{}));
    case Uncertainty::Kind::Gap:
      return about_cause(in, uncertainty.id, "no upper bound: the result depends on {}");
    case Uncertainty::Kind::Value:
      return about_cause(in, uncertainty.id, "the result depends on {}");
    case Uncertainty::Kind::UntrackedRelease: {
      Finding finding =
          about_cause(in, uncertainty.id, "which allocation is released depends on {}");
      finding.help =
          "the upper bound keeps every such allocation; free through the pointer's own name";
      return finding;
    }
    case Uncertainty::Kind::Input:
      return about_input(in, in.footprint.inputs.at(uncertainty.id));
    case Uncertainty::Kind::Threads:
      return at_site("the result depends on the order in which threads run",
                     "the upper bound is the worst overlap; allocate before the threads start");
    case Uncertainty::Kind::Ranks:
      return at_site("the result depends on whether the ranks reach their peaks at the same time",
                     "the upper bound adds their peaks; a barrier shows what they hold together");
    case Uncertainty::Kind::AnyGpu:
      return at_site(
          "the result depends on which GPU is selected, which is not known",
          "the upper bound puts such allocations on one GPU; select it by a known number");
    case Uncertainty::Kind::Loop:
      return at_site(
          "the iterations of this loop differ, and are bounded and not counted one by one",
          "analyse a shorter run, such as one with fewer steps");
  }
  return {};
}

/// A pass that has lost its way in some code leaves many of these there, all with one remedy.
bool is_for_lack_of_steps(const RuleInput& in, const Uncertainty& uncertainty) {
  if (uncertainty.kind != Uncertainty::Kind::Gap && uncertainty.kind != Uncertainty::Kind::Value)
    return false;
  const Cause::Kind kind = in.footprint.causes.at(uncertainty.id).kind;
  return kind == Cause::Kind::Loop || kind == Cause::Kind::Budget;
}

struct LongCode {
  std::size_t note = 0;
  bool is_gap = false;
};

/// Puts such notes of each file under one topic, and has the first say how many follow.
void group_by_file(std::span<const LongCode> notes, Findings& all) {
  std::map<std::string, std::vector<Finding*>> groups;
  for (const auto& [index, is_gap] : notes) {
    Finding* note = &all[index];
    note->topic = fmt::format("steps {} {}", is_gap, note->where.file);
    groups[note->topic].push_back(note);
  }
  for (const auto& [topic, group] : groups) {
    if (group.size() > 1)
      group.front()->notes.push_back(
          fmt::format("this is the first of {} such places in the file", group.size()));
  }
}

void list_causes(const RuleInput& in, Findings& out) {
  std::set<std::pair<Location, std::string>> seen;
  Findings all;
  const std::map<CauseId, SiteId> sizes = open_sizes(in.footprint);
  std::vector<LongCode> long_code;
  for (const Uncertainty& uncertainty : in.estimate.uncertainties) {
    Finding finding = describe(in, uncertainty);
    if (uncertainty.kind == Uncertainty::Kind::Value && sizes.contains(uncertainty.id)) {
      const Site& site = in.footprint.sites[sizes.at(uncertainty.id)];
      if (site.where != finding.where) {
        finding.related.insert(
            finding.related.begin(),
            {site.where, fmt::format("it decides the size of {}", subject(site, in.footprint))});
      }
    }
    if (!seen.emplace(finding.where, finding.message).second) continue;
    if (finding.topic.empty() && is_for_lack_of_steps(in, uncertainty))
      long_code.push_back({all.size(), uncertainty.kind == Uncertainty::Kind::Gap});
    all.push_back(std::move(finding));
  }
  if (long_code.size() > most_loops) group_by_file(long_code, all);
  fold_topics(std::array{&all});
  std::ranges::move(at_most(most_causes, all), std::back_inserter(out));
  if (all.size() > most_causes)
    out.back().notes.push_back(
        fmt::format("{} more causes are not listed", all.size() - most_causes));
}

/// Limits that the result comes near or passes, where that is not known to fail.
void list_near_limits(const RuleInput& in, Findings& out) {
  const Estimate& estimate = in.estimate;
  const DeviceProfile& device = in.target.device;
  const Bytes worst = worst_total(estimate).value_or(estimate.total.min);
  if (estimate.total.max && estimate.total.max <= capacity(device) &&
      fit_of(worst, device) != Fit::Surely) {
    out.push_back({.message = fmt::format("a total of {} is too near the limit of {} to be sure",
                                          to_string(worst), device.name),
                   .notes = {memory_note(device)},
                   .help = "give --device a profile with the figures of your own card"});
  }
  if (estimate.managed.bytes.max && estimate.total.max && fit_of(worst, device) == Fit::Surely &&
      managed_may_spill(estimate, in.target) &&
      std::max(estimate.managed.bytes.min, in.lifetimes.device_and_managed) <=
          managed_room(in.target)) {
    out.push_back({.message = fmt::format("managed memory of {} may not fit {} beside the rest",
                                          to_string(estimate.managed.bytes), device.name),
                   .help = "where the system supports paging it, the program runs, but slowly"});
  }
}

void check(const RuleInput& in, Findings& out) {
  list_causes(in, out);
  list_near_limits(in, out);
}

}  // namespace

extern const Rule incomplete_analysis{.name = "incomplete-analysis",
                                      .doc = doc,
                                      .check = check,
                                      .needs_only_amounts = true,
                                      .adds_ranks = true};

}  // namespace vramfit
