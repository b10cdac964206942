#include "analyzer/exec/interpreter/machine.h"

#include <fmt/format.h>
#include <llvm/Support/Process.h>

#include <algorithm>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/exec/kernels/device_code.h"

namespace vramfit {
namespace {

constexpr std::uint64_t steps_between_memory_checks = 2'000'000;

}  // namespace

Machine::Machine(Image& image, const ExecutionRequest& request, Lessons& lessons)
    : image(image),
      request(request),
      effort(lessons.effort),
      ledger(image.program()),
      races(lessons.racy_reads) {
  device_code = std::make_shared<DeviceCode>(image);
  surroundings = std::make_shared<Surroundings>(*this);
  effort.start_pass();
  set_rate_of_known_work();
}

void Machine::be_patient() {
  effort.be_patient();
  last_impatient_step = UINT64_MAX;
  set_rate_of_known_work();
}

void Machine::set_rate_of_known_work() {
  const bool is_cheap = effort.is_patient() || granted_loops > 0;
  ledger.work_per_step = is_cheap ? request.budgets.known_per_step : 0;
}

Values& Machine::shared_values() { return values; }

const Object& Machine::initial(ObjectId global) {
  if (global >= initial_.size()) initial_.resize(global + 1);
  if (!initial_[global]) initial_[global] = image.initial_contents(global, values);
  return *initial_[global];
}

void Machine::on_write(ObjectId id, Span span) {
  if (image.is_shared_by_threads(id)) races.write(id, span);
}

Path Machine::merge(End end, std::span<Path> paths, unsigned result_bytes) {
  if (end == End::Fail) return merge_failures(paths, ledger, traces);
  const std::array widths{end == End::Return ? result_bytes : 8U};
  return vramfit::merge(paths, widths, values, traces);
}

void Machine::combine(Outcome& outcome, Outcome more, unsigned result_bytes) {
  for (const End end : all_ends) {
    if (!more[end]) continue;
    std::array both{std::move(outcome[end]), std::move(more[end])};
    outcome[end] = both[0] ? merge(end, both, result_bytes) : std::move(both[1]);
  }
}

AllocationId Machine::take(State& state, Allocation request) {
  std::vector<Allocation>& allocations = ledger.footprint.allocations;
  const auto id = static_cast<AllocationId>(allocations.size());
  request.moment = uses.tick();
  allocations.push_back(std::move(request));
  uses.note_block(id);
  record(state, Allocate{id});
  return id;
}

Path Machine::fail(std::unique_ptr<State> state) {
  record(*state, Fail{ledger.site()});
  return {std::move(state), {}};
}

Path Machine::give_up(std::unique_ptr<State> state, CauseId cause) {
  record(*state, Gap{cause});
  access(*state).fill(exit_handler_flags(), Value::known(0), exit_handlers_.size());
  return {std::move(state), {}};
}

std::optional<CauseId> Machine::check_budgets() {
  if (ledger.steps < next_budget_check_ || spent_budget_) return spent_budget_;
  const Budgets& budgets = request.budgets;
  std::string limit;
  if (ledger.steps >= budgets.steps ||
      (granted_loops == 0 && ledger.steps >= last_impatient_step)) {
    limit = fmt::format("{} steps", budgets.steps);
  } else if (ledger.steps > 0 && llvm::sys::Process::GetMallocUsage() > budgets.memory_bytes) {
    limit = fmt::format("{} MiB of memory", budgets.memory_bytes >> 20U);
  } else {
    next_budget_check_ = std::min(ledger.steps + steps_between_memory_checks, budgets.steps);
    return std::nullopt;
  }
  out_of_budget = true;
  spent_budget_ = ledger.cause(Cause::Kind::Budget,
                               "the rest of the run, past the analysis's limit of " + limit);
  return spent_budget_;
}

ObjectId Machine::create_on_stack(State& state, const Expr& bytes) {
  const ObjectId id = object_id(Region::Stack, stack_top++);
  state.memory.create(id, Object(bytes, Value::uninitialized()));
  if (watching) races.forget(id);
  ledger.count_known(2, 24);
  return id;
}

ObjectId Machine::create_on_heap(State& state, const Expr& bytes, Value byte, bool gpu_writable) {
  const ObjectId id = object_id(Region::Heap, heap_top_++);
  Object object(state.facts.bounded(bytes), byte);
  object.gpu_writable = gpu_writable;
  object.blank = byte.is(Value::Kind::Unknown);
  state.memory.create(id, std::move(object));
  ledger.steps += 4;
  return id;
}

Value Machine::create_text(State& state, std::string_view text) {
  const ObjectId id = create_on_heap(state, text.size() + 1, Value::known(0));
  for (std::size_t i = 0; i < text.size(); ++i) {
    access(state).store(Value::pointer(id, static_cast<std::int64_t>(i)),
                        Value::known(static_cast<unsigned char>(text[i])), 1);
  }
  return Value::pointer(id);
}

Value Machine::load_shared(State& state, Value pointer, unsigned bytes, bool may_be_pointer) {
  const Value value = access(state).load(pointer, bytes, may_be_pointer);
  if (!watching || !pointer.is(Value::Kind::Pointer) ||
      !image.is_shared_by_threads(pointer.object()))
    return value;
  const auto offset = static_cast<std::uint64_t>(pointer.offset());
  if (!races.read(pointer.object(), {offset, offset + bytes}, ledger.here)) return value;
  // Another schedule may store a pointer here that this one has yet to make.
  values.lose(Value::pointer(pointer.object()));
  return values.blur({value}, ledger.cause(Cause::Kind::Thread, "the order in which threads run"));
}

void Machine::copy_shared(State& state, Value to, Value from, const Expr& bytes) {
  access(state).copy(to, from, bytes);
  overflows.copy(to, from, bytes);
  if (!watching || !from.is(Value::Kind::Pointer) || !bytes.constant() ||
      !image.is_shared_by_threads(from.object()))
    return;
  const auto offset = static_cast<std::uint64_t>(from.offset());
  if (races.read(from.object(), {offset, offset + static_cast<std::uint64_t>(bytes.number())},
                 ledger.here)) {
    access(state).fill(
        to, Value::unknown(ledger.cause(Cause::Kind::Thread, "the order in which threads run")),
        bytes);
  }
}

void Machine::mark_untracked() {
  for (; escapes_marked_ < values.escapes().size(); ++escapes_marked_) {
    for (const auto* blocks : {&allocation_of, &host_block_of}) {
      const auto found = blocks->find(values.escapes()[escapes_marked_]);
      if (found != blocks->end()) ledger.footprint.allocations[found->second].untracked = true;
    }
  }
  for (const auto& [object, allocation] : registered_in) {
    if (values.has_escaped(object)) ledger.footprint.allocations[allocation].untracked = true;
  }
}

// A byte for each handler says whether this path registered it.
Value Machine::exit_handler_flags() {
  return Value::pointer(image.hidden_variable("exit handlers", false));
}

void Machine::at_exit(State& state, Value function, Value argument) {
  auto handler = std::ranges::find(exit_handlers_, std::pair(function, argument));
  if (handler == exit_handlers_.end())
    handler = exit_handlers_.emplace(handler, function, argument);
  access(state).store(
      Value::pointer(exit_handler_flags().object(), handler - exit_handlers_.begin()),
      Value::known(1), 1);
}

Outcome Machine::run_exit_handlers(std::unique_ptr<State> state) {
  Outcome outcome;
  for (auto index = std::ssize(exit_handlers_) - 1; index >= 0 && state; --index) {
    const auto [function, argument] = exit_handlers_[index];
    const Value flag = access(*state).load(Value::pointer(exit_handler_flags().object(), index), 1);
    const Expr skipped = equal(values.to_expr(flag, 8, false, state->facts), 0);
    Outcome after;
    if (skipped.constant() != 0) {
      after[End::Return] = {std::make_unique<State>(*state), {Value()}};
      if (!after[End::Return].state->facts.assume(skipped)) after[End::Return] = {};
    }
    if (state->facts.assume(negate(skipped)))
      combine(after, call(function, {{&argument, 1}, {}}, std::move(state)), 8);
    state = std::move(after[End::Return].state);
    combine(outcome, std::move(after), 8);
  }
  Outcome finished;
  finished[End::Exit].state = std::move(state);
  combine(outcome, std::move(finished), 8);
  return outcome;
}

Range Machine::gpu_bytes_in_use(const State& state, unsigned gpu) {
  // The turn of a summary stands for later ones too, before which more may have been taken.
  if (!request.make_meter || summaries > 0) return {0, unbounded};
  mark_untracked();
  if (!meter_ || Traces::common_start(metered_, state.trace) != metered_) {
    meter_ = request.make_meter(ledger.footprint);
    metered_ = nullptr;
  }
  Events events;
  TraceWriter(0).write({metered_, state.trace}, {}, events);
  ledger.steps += 8 * events.size();
  for (const Event& event : events) meter_->apply(event);
  metered_ = state.trace;
  return meter_->bytes_in_use(gpu);
}

}  // namespace vramfit
