#include "analyzer/exec/interpreter/exit_watch.h"

#include <fmt/format.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/footprint/event_walk.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

constexpr Integer largest_card = Integer{1} << 56;
/// One page of the card.
constexpr Integer most_small_bytes = 2 * mib;

/// Whether `value` is computed from the parameters of `function`, and from nothing else that
/// varies.
bool comes_from_parameters(const llvm::Value& value, const llvm::Function& function,
                           int depth = 0) {
  constexpr int deepest = 8;
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(&value))
    return parameter->getParent() == &function;
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  if (instruction == nullptr || depth == deepest) return false;
  bool any = false;
  for (const llvm::Value* operand : instruction->operands()) {
    if (llvm::isa<llvm::Constant, llvm::BasicBlock>(operand)) continue;
    if (!comes_from_parameters(*operand, function, depth + 1)) return false;
    any = true;
  }
  return any;
}

}  // namespace

ExitWatch::ExitWatch(Machine& machine, Inquiry inquiry)
    : machine_(machine), inquiry_(inquiry), trail_(machine.image) {}

bool ExitWatch::Guard::gives_up() const {
  // A loop that shrinks a size until it passes the test is adapting to the card.
  if (!guards_work || (is_retried && may_pass)) return false;
  return ends_short || (waits && !has_fallback);
}

std::optional<Expr> ExitWatch::memory_figure(Range bytes, bool is_free_memory) {
  (is_free_memory ? reads_free_memory_ : reads_total_memory_) = true;
  if (!seeks_guards() || bytes.high >= largest_card) return std::nullopt;
  const auto [entry, is_new] = figures_.try_emplace(bytes.high);
  if (is_new) {
    Recorder& recorder = machine_.recorder;
    entry->second = recorder.symbol(recorder.cause(Cause::Kind::Environment, "the GPU's memory"),
                                    {bytes.high, largest_card});
  }
  return entry->second;
}

bool ExitWatch::is_figure(const Expr& symbol) const {
  return std::ranges::any_of(figures_, [&](const auto& each) { return each.second == symbol; });
}

Expr ExitWatch::on_this_card(Expr expr) const {
  for (const auto& [bytes, symbol] : figures_) expr = substitute(expr, symbol, bytes);
  return expr;
}

bool ExitWatch::may_hold_on_this_card(Facts facts, const Expr& condition) const {
  for (const auto& [bytes, symbol] : figures_) {
    if (!facts.assume(less(symbol, bytes + 1))) return false;
  }
  return facts.assume(on_this_card(condition));
}

std::optional<bool> ExitWatch::when_short(const Expr& condition) const {
  const auto at = [&](Integer card, Integer others) {
    return rewrite(condition,
                   [&](const Expr& part) -> std::optional<Expr> {
                     if (part.op() != Op::Symbol) return std::nullopt;
                     if (is_figure(part)) return card;
                     return std::clamp(others, part.range().low, part.range().high);
                   })
        .constant();
  };
  for (const Integer others : {1024, 2, 1, 0, 1 << 24}) {
    const std::optional<Integer> small = at(0, others);
    const std::optional<Integer> large = at(largest_card, others);
    if (small && large && small != large) return *small != 0;
  }
  return std::nullopt;
}

void ExitWatch::note_edge(State& state, const Expr& condition, bool holds) {
  if (std::ranges::none_of(symbols_of(condition),
                           [&](const Expr& each) { return is_figure(each); }))
    return;
  const std::optional<bool> short_side = when_short(condition);
  if (!short_side) return;
  Recorder& recorder = machine_.recorder;
  const auto [entry, is_new] = guard_at_.try_emplace(recorder.context(), guards_.size());
  if (is_new) {
    const ObjectId flags =
        machine_.image.hidden_variable(fmt::format("guard {}", entry->first), false);
    guards_.push_back({recorder.site(), {machine_.values, flags, 0}, {machine_.values, flags, 1}});
  }
  Guard& guard = guards_[entry->second];
  if (const auto* test = llvm::dyn_cast_or_null<llvm::BranchInst>(recorder.here);
      test != nullptr && test->isConditional()) {
    guard.block = test->getParent();
    guard.if_short = test->getSuccessor(*short_side ? 0 : 1);
    guard.if_enough = test->getSuccessor(*short_side ? 1 : 0);
  }
  guard.is_being_decided = false;
  const Expr taken = holds ? condition : negate(condition);
  if (holds != *short_side) {
    guard.had_enough.set(state, 1);
    guard.was_short.set(state, 0);
  } else if (may_hold_on_this_card(state.facts, taken)) {
    note_shortage(state, guard, taken);
  }
}

void ExitWatch::note_shortage(State& state, Guard& guard, const Expr& failed) const {
  if (guard.was_short.may_be_set(state)) {
    guard.is_retried = true;
    guard.waits = guard.waits || failed == guard.last_failed;
  }
  const std::vector<Cause>& causes = machine_.recorder.footprint.causes;
  guard.may_pass = guard.may_pass || std::ranges::any_of(symbols_of(failed), [&](const Expr& each) {
                     return causes[each.symbol().cause].kind == Cause::Kind::Loop;
                   });
  guard.last_failed = failed;
  guard.was_short.set(state, 1);
  guard.depends_on_input =
      guard.depends_on_input || on_this_card(failed).mentions(Symbol::Kind::Input);
}

void ExitWatch::on_progress(State& state) {
  last_progress_ = ++clock_;
  const std::vector<Allocation>& requests = machine_.recorder.footprint.allocations;
  for (; is_small_ && counted_requests_ < requests.size(); ++counted_requests_) {
    const Allocation& request = requests[counted_requests_];
    if (request.space == Space::Library || request.space == Space::Host) continue;
    requested_bytes_ += std::min(request.bytes.range().high, largest_card);
    is_small_ = requested_bytes_ <= most_small_bytes;
  }
  for (Guard& guard : guards_) {
    const bool was_short = guard.was_short.may_be_set(state);
    guard.guards_work = guard.guards_work || (guard.had_enough.may_be_set(state) && !was_short);
    guard.has_fallback = guard.has_fallback || was_short;
    guard.had_enough.set(state, 0);
    guard.was_short.set(state, 0);
  }
}

void ExitWatch::on_work(State& state) {
  has_worked_ = true;
  on_progress(state);
}

void ExitWatch::on_end(State& state) {
  for (Guard& guard : guards_) {
    guard.ends_short = guard.ends_short ||
                       may_hold_on_this_card(state.facts, less(0, guard.was_short.value(state)));
  }
}

void ExitWatch::note_block(const Block& block) {
  const llvm::Instruction* source = block.instructions.back().source;
  if (source == nullptr) return;
  const llvm::BasicBlock* own = source->getParent();
  trail_.note(*own, ++clock_);
  for (Guard& guard : guards_) {
    // A test that the card's size or an earlier try decides has no edge. Only its block tells.
    if (guard.is_being_decided && (own == guard.if_short || own == guard.if_enough)) {
      (own == guard.if_short ? guard.waits : guard.may_pass) = true;
      guard.is_being_decided = false;
    }
    guard.is_being_decided = guard.is_being_decided || own == guard.block;
  }
}

/// Whether it keeps the run from its GPU code, or from all but the start of it.
bool ExitWatch::ends_run(const llvm::Instruction& test) const {
  if (last_progress_ == 0) return trail_.turns_away(*test.getParent());
  if (!notes::is_users(*test.getFunction())) return false;
  const BlockTrail::Missed missed = trail_.missed_at(test, last_progress_);
  return missed.is_cut_off || (!has_worked_ && is_small_ && missed.allocates && missed.launches);
}

std::optional<EarlyExit> ExitWatch::early_exit(Function& entry) const {
  const ExecutionRequest& request = machine_.request;
  Footprint& footprint = machine_.recorder.footprint;
  // With all its inputs open, a library's function that takes nothing has nothing to reach.
  if (!has_barely_begun() || (!request.entry.empty() && request.choices.fixed.empty())) return {};
  bool has_gap = false;
  for_each_of<Gap>(footprint.events, [&](const Gap&) { has_gap = true; });
  const auto was_called = [&](const llvm::Function* each) { return called_.contains(each); };
  if (has_gap || (last_progress_ == 0 &&
                  std::ranges::all_of(machine_.image.reach(entry).gpu_code, was_called)))
    return {};
  for (const llvm::Instruction* test : trail_.tests()) {
    if (!ends_run(*test)) continue;
    Site site = machine_.image.program().describe({&test, 1}, {});
    if (site.path.empty()) continue;
    footprint.sites.push_back(std::move(site));
    return EarlyExit{.test = static_cast<SiteId>(footprint.sites.size() - 1),
                     .settings = settings_behind(comes_from_parameters(*test, *entry.source))};
  }
  if (last_progress_ != 0) return {};
  return EarlyExit{.settings = settings_behind(false)};
}

std::vector<Setting> ExitWatch::settings_behind(bool tests_parameters) const {
  const ExecutionRequest& request = machine_.request;
  std::map<std::uint64_t, Setting, std::greater<>> read;
  for (const auto& [setting, moment] : settings_) {
    if (!tests_parameters) read[moment] = setting;
  }
  std::vector<Setting> settings;
  settings.reserve(read.size());
  for (const auto& [moment, setting] : read) settings.push_back(setting);
  if (!request.input_folder.empty() && !tests_parameters) settings.push_back(Setting::Files);
  if (request.arguments && request.entry.empty()) settings.push_back(Setting::Arguments);
  if (!request.choices.fixed.empty()) settings.push_back(Setting::Inputs);
  return settings;
}

void ExitWatch::finish(Function& entry, State* succeeded, Execution& execution) {
  execution.reads_free_memory = reads_free_memory_;
  execution.reads_total_memory = reads_total_memory_;
  Footprint& footprint = machine_.recorder.footprint;
  if (!seeks_guards()) {
    footprint.early_exit = early_exit(entry);
    return;
  }
  if (succeeded != nullptr) on_end(*succeeded);
  const auto guard = std::ranges::find_if(guards_, &Guard::gives_up);
  if (guard == guards_.end()) return;
  footprint.early_exit = {
      EarlyExit::Kind::ShortOfMemory, guard->site, {Setting::Device}, guard->depends_on_input};
}

}  // namespace vramfit
