#include "analyzer/exec/interpreter/machine.h"

#include "analyzer/exec/kernels/device_code.h"
#include "analyzer/support/assert.h"

namespace vramfit {

Machine::Machine(Image& image, const ExecutionRequest& request, PassFeedback& feedback)
    : image(image),
      request(request),
      policy(request.budgets, feedback.plan, recorder),
      observers(*this, image, objects, feedback.racy_reads, request),
      processes(recorder, feedback.gpu_process),
      environment(request, feedback.unset_variables, recorder),
      device_code(std::make_shared<DeviceCode>(image, !request.is_trial())) {}

const Object& Machine::initial(ObjectId global) {
  VRAMFIT_ASSERT(region_of(global) == Region::Global);
  if (global >= initial_.size()) initial_.resize(global + 1);
  if (!initial_[global])
    initial_[global] =
        callers.owns(global) ? callers.make(global) : image.initial_contents(global, values);
  return *initial_[global];
}

void Machine::on_write(ObjectId id, Span span) {
  observers.on_write(id, span);
  if (request.ends_at_race && observers.needs_another_pass())
    policy.end_pass(recorder.cause(Cause::Kind::Thread, "the order in which threads run"));
}

Path Machine::merge(End end, std::span<Path> paths, unsigned result_bytes) {
  if (end == End::Fail) return merge_failures(paths, recorder, chains);
  const std::array widths{end == End::Return ? result_bytes : 8U};
  return vramfit::merge(paths, widths, values, chains);
}

void Machine::add(Outcome& outcome, End end, Path path, unsigned result_bytes) {
  if (!path) return;
  std::array both{std::move(outcome[end]), std::move(path)};
  outcome[end] = both[0] ? merge(end, both, result_bytes) : std::move(both[1]);
}

void Machine::combine(Outcome& outcome, Outcome more, unsigned result_bytes) {
  for (const End end : all_ends) {
    if (more[end]) add(outcome, end, std::move(more[end]), result_bytes);
  }
}

void Machine::record(State& state, Event event) {
  const bool is_gap = std::holds_alternative<Gap>(event);
  const bool takes = is_gap || std::holds_alternative<Allocate>(event);
  gaps += is_gap ? 1 : 0;
  if (is_gap) policy.note_gap(std::get<Gap>(event).cause, environment.has_open_texts());
  if (takes) policy.note_take();
  if (takes || std::holds_alternative<UseGpu>(event)) processes.note_use(state.facts);
  state.events = chains.append(state.events, std::move(event));
}

void Machine::note_fork(const Expr& condition) {
  const CauseId cause = recorder.cause_of(condition);
  if (environment.note_fork(cause)) policy.start_again();
  if (summaries == 0) policy.note_fork(cause);
}

AllocationId Machine::add_request(Allocation request) {
  std::vector<Allocation>& allocations = recorder.footprint.allocations;
  const auto id = static_cast<AllocationId>(allocations.size());
  request.moment = observers.tick();
  allocations.push_back(std::move(request));
  later_symbols.resize(id + 1, recorder.next_symbol());
  observers.on_allocation(id);
  return id;
}

void Machine::drop_failing(const State& state, const Expr& condition, bool holds) {
  if (!refusals.has_refused() && !exits.seeks_guards()) return;
  State failing = state;
  std::ignore = failing.facts.assume(holds ? condition : negate(condition));
  exits.on_edge(failing, condition, holds);
  exits.on_end(failing);
  refusals.on_failure(failing);
}

Path Machine::fail(std::unique_ptr<State> state) {
  exits.on_end(*state);
  refusals.on_failure(*state);
  record(*state, Fail{recorder.site()});
  return {std::move(state), {}};
}

Outcome Machine::terminate(std::unique_ptr<State> state) {
  const Value slot = Value::pointer(image.hidden_variable(terminate_variable, false));
  const Value handler = access(*state).load(slot, 8);
  access(*state).store(slot, Value::known(0), 8);
  // A call of null fails, as the default handler does.
  Outcome outcome = calls.run(handler, {}, std::move(state));
  for (const End end : {End::Return, End::Unwind}) {
    if (outcome[end]) add(outcome, End::Fail, fail(std::move(outcome[end].state)));
  }
  return outcome;
}

Path Machine::give_up(std::unique_ptr<State> state, CauseId cause) {
  ++give_ups;
  record(*state, Gap{cause});
  exit_handlers.cancel(*state);
  return {std::move(state), {}};
}

}  // namespace vramfit
