#pragma once

// The executor follows a program's host code without running it, on all of its paths at once, and
// gives a `Footprint`. Known values are computed, inputs become symbols, and long loops are
// summarised. If a size depends on a summary, another pass gives that loop more steps. It knows no
// API by name: what a library function does comes from its model, through call.h.
//
//   Executor executor(program, find_model);
//   Footprint footprint = executor.run({.target = target, .find_model = find_model}).footprint;
//
// For `cudaMalloc(&p, 8 * atol(argv[1]))`, that has one input and one allocation of 8 times it.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/exec/call.h"
#include "analyzer/exec/entry/input_book.h"
#include "analyzer/exec/execution_stats.h"
#include "analyzer/exec/refusal_plan.h"
#include "analyzer/exec/trial.h"

namespace vramfit {

/// Every budget counts work and not time, so that results repeat.
struct Budgets {
  std::uint64_t steps = 60'000'000;  ///< For one pass over the program.
  /// In a loop that a size depends on, this many instructions on known values count as one step.
  unsigned known_per_step = 32;
  unsigned call_depth = 2'000;
  std::uint64_t memory_bytes = std::uint64_t{1} << 30;
  /// On top of that, for the program's own arrays where a size depends on what they hold.
  std::uint64_t array_bytes = std::uint64_t{3} << 30;
  /// No one call may use them up: one that takes too long is passed over, and the rest goes on.
  bool is_rationed = false;
  /// Whether a size is worth a pass that may take a minute, where nothing else settles it.
  bool may_be_generous = true;

  /// Memory stops at what a developer's machine can be expected to have.
  [[nodiscard]] Budgets times(unsigned effort) const {
    Budgets more = *this;
    more.steps *= effort;
    more.memory_bytes *= std::min(effort, 8U);
    return more;
  }
};

/// Follows the events of one run as they happen, for programs that ask how much memory is free.
class UsageMeter {
 public:
  UsageMeter() = default;
  UsageMeter(const UsageMeter&) = delete;
  UsageMeter& operator=(const UsageMeter&) = delete;
  virtual ~UsageMeter() = default;
  virtual void apply(const Event& event) = 0;
  [[nodiscard]] virtual Range bytes_in_use(unsigned gpu) const = 0;
  /// Bounds the largest request of this kind that is granted now.
  [[nodiscard]] virtual Range room_for(const Allocation& request) const = 0;
};

/// What an execution is made to find, as `Footprint::early_exit`.
enum class Inquiry : std::uint8_t {
  None,
  /// A test of the card's memory by which runs give up. The card is then taken to have any amount
  /// from its own upwards, so the rest of the footprint is of no use.
  MemoryGuards,
};

struct ExecutionRequest {
  Target target;
  ModelLookup find_model = nullptr;
  /// Starts a meter over a footprint whose tables are still growing.
  std::function<std::unique_ptr<UsageMeter>(const Footprint&)> make_meter;
  std::string program_name = "program";
  std::string program_file;  ///< Empty unless it is known, along with all that may lie beside it.
  /// Without the program's name. Empty where they are unknown.
  std::optional<std::vector<std::string>> arguments;
  std::map<std::string, std::string> environment{};  ///< The variables that are given.
  Budgets budgets;
  /// The function to start from, with its parameters as inputs. Empty for `main`.
  std::string entry;
  InputChoices choices;
  std::string input_folder;  ///< The files under it are read. Empty for none.
  /// Stands in for those on the disk, by real path. An empty entry hides the file.
  const std::map<std::filesystem::path, std::optional<std::string>>* input_overlay = nullptr;
  /// Told each path before it is looked up there.
  std::function<void(const std::filesystem::path&)> on_input_path{};
  bool records_uses = false;   ///< Fills in `Footprint::activity`.
  bool records_parts = false;  ///< And its `carving`, where uses are recorded.
  bool counts_host = false;    ///< Records the program's own heap as `Space::Host`.
  std::string focus;           ///< A function whose calls go into `Activity::focus`.
  std::string replaced;        ///< A function that `focus` is called in place of, if it can be.
  RankChoice rank{};
  InputBook* book = nullptr;  ///< Set by the `Executor`.
  RefusalPlan refusals{};
  Inquiry inquiry = Inquiry::None;
  std::vector<TrialCall> trial{};  ///< In place of `entry`.
  bool notes_unseen_calls = false;
  /// The run ends in a gap where one thread writes what another was taken to have read.
  bool ends_at_race = false;

  [[nodiscard]] bool is_trial() const { return !trial.empty(); }
  [[nodiscard]] bool is_library() const { return is_trial() || !entry.empty(); }
  /// Whether rules will read the footprint, so that faults are worth a search.
  [[nodiscard]] bool finds_faults() const { return is_trial() || records_uses; }
};

struct Execution {
  Footprint footprint;
  /// They hold in every run that ends with status 0.
  std::vector<Expr> conditions;
  std::uint64_t steps = 0;
  bool succeeds = false;  ///< Some run ends with status 0.
  GpuVisits visits{};
  std::vector<Reaction> reactions{};
  bool has_races = false;
  bool reads_free_memory = false;
  bool reads_total_memory = false;
  TrialNotes trial_notes{};
};

/// Follows one program from one entry, as often as is asked.
class Executor {
 public:
  Executor(const Program& program, ModelLookup find_model);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// Throws `InputError` where the program does not have the entry.
  Execution run(ExecutionRequest request);
  /// The inputs that the runs so far have read.
  [[nodiscard]] const InputBook& book() const { return book_; }
  [[nodiscard]] const ExecutionStats& stats() const { return stats_; }
  [[nodiscard]] bool has_main();
  /// Empty for a program with a `main`. Otherwise what it exports to Python, or else its externally
  /// visible functions that allocate.
  [[nodiscard]] std::vector<std::string> library_entries();
  /// Throws `InputError` where the program does not have it.
  [[nodiscard]] const llvm::Function& entry(const std::string& name);
  [[nodiscard]] std::vector<LibraryFunction> functions();
  /// Whether some run so far has followed a call of it to its end, with no code passed over before.
  [[nodiscard]] bool has_followed(const llvm::Function& function);

 private:
  std::unique_ptr<class Image> image_;
  InputBook book_;
  ExecutionStats stats_;
};

/// One run of an `Executor`.
Footprint execute(const Program& program, const ExecutionRequest& request);

}  // namespace vramfit
