// What a model can ask about the call, its values and host memory.
#include "analyzer/exec/interpreter/model_call.h"

#include <llvm/ADT/Hashing.h>

#include <algorithm>

#include "analyzer/exec/tuning.h"
#include "analyzer/program/kernel.h"

namespace vramfit {
namespace {

bool is_chosen_by_user(const Cause& cause) {
  return cause.kind == Cause::Kind::Argument || cause.kind == Cause::Kind::File ||
         cause.kind == Cause::Kind::Library ||
         std::holds_alternative<origins::Environment>(cause.origin);
}

/// For an input that no variable names.
std::string name_after(const ValueOrigin& origin) {
  const std::string text = to_string(origin);
  return text.find(' ') == std::string::npos ? text : "value";
}

/// A run that parses a null pointer crashes.
Value unless_null(Value pointer) {
  return pointer.is(Value::Kind::Choice) && pointer.choice().if_false.is_null()
             ? pointer.choice().if_true
             : pointer;
}

}  // namespace

std::string_view ModelCall::symbol() const { return function_.symbol; }
std::string_view ModelCall::signature() const { return function_.signature; }
unsigned ModelCall::arity() const { return arguments_.values.size(); }
unsigned ModelCall::result_bytes() const { return arguments_.result_bytes; }
const Target& ModelCall::target() const { return machine_.request.target; }
void ModelCall::give(Value result) { result_ = result; }

Value ModelCall::arg(unsigned index) {
  return index < arity() ? Values::resolve(arguments_.values[index], state_->facts)
                         : Value::uninitialized();
}

unsigned ModelCall::arg_bytes(unsigned index) const {
  return index < arguments_.types.size() ? arguments_.types[index].bytes : 8;
}

unsigned ModelCall::arg_real_bytes(unsigned index) const {
  return index < arguments_.types.size() && arguments_.types[index].is_real && arg_bytes(index) <= 8
             ? arg_bytes(index)
             : 0;
}

std::span<const FieldLayout> ModelCall::layout(std::string_view record) const {
  return machine_.image.program().layout(record);
}

Expr ModelCall::to_expr(Value value, unsigned bytes, bool is_signed) {
  if (value.lineage() != 0) lineages_.push_back(value.lineage());
  return machine_.values.to_expr(value, bytes * 8, is_signed, state_->facts);
}

Value ModelCall::to_value(const Expr& expr, unsigned bytes) {
  return machine_.values.integer(expr, std::clamp(bytes, 1U, 8U) * 8);
}

Value ModelCall::advance(Value pointer, const Expr& bytes) {
  return machine_.arithmetic(*state_).advance(pointer, bytes);
}

Value ModelCall::choose(const Expr& condition, Value if_true, Value if_false) {
  return machine_.values.choose(state_->facts.simplify(condition), if_true, if_false, 8);
}

Value ModelCall::compute(RealOp op, std::span<const Value> operands, unsigned bytes) {
  Arithmetic arithmetic = machine_.arithmetic(*state_);
  if (op == RealOp::FromInteger) return arithmetic.to_real(64, true, bytes * 8, operands.front());
  if (op == RealOp::ToInteger) return arithmetic.from_real(bytes * 8, 64, operands.front());
  if (op == RealOp::ToFloat) return arithmetic.real_resize(64, 32, operands.front());
  return arithmetic.real_operation(op, bytes * 8, operands.front(), operands.back());
}

CauseId ModelCall::cause(Cause::Kind kind, std::string_view what) {
  return machine_.recorder.cause(kind, what);
}
CauseId ModelCall::cause_of(Value value) { return machine_.values.cause_of(value); }

Expr ModelCall::unknown(CauseId cause, Range range) {
  const Cause& source = machine_.recorder.footprint.causes[cause];
  // This is how `getenv` asks whether the variable is set.
  if (range == Range{0, 1} && function_.returns_pointer &&
      std::holds_alternative<origins::Environment>(source.origin)) {
    if (const auto is_set = machine_.inputs.is_set(source.origin)) return *is_set ? 1 : 0;
  }
  return machine_.recorder.symbol(cause, range);
}

Expr ModelCall::input(CauseId source, Range range, const CallShape& shape) {
  Recorder& recorder = machine_.recorder;
  const Cause from = recorder.footprint.causes[source];
  if (!is_chosen_by_user(from)) return unknown(source, range);
  const std::uint64_t place = llvm::hash_combine(recorder.context(), shape.receiver.value_or(~0U));
  if (machine_.summaries > 0) {
    Expr number = unknown(source, range);
    if (from.kind == Cause::Kind::Argument && !number.constant())
      machine_.inputs.parsed_numbers[number.symbol().id] = {place, site(shape)};
    return number;
  }
  // The same text, parsed again in the same way, is the same number. A stream moves on.
  const Value text = unless_null(arg(0));
  const bool is_start = !shape.receiver && text.is(Value::Kind::Pointer) && text.offset() == 0;
  const bool is_argument = is_start && machine_.inputs.argument_texts.contains(text.object());
  // A copy in one of the program's own buffers may be any part of a variable.
  const bool is_whole_text =
      is_argument || (is_start && std::holds_alternative<origins::Environment>(from.origin) &&
                      object_bytes(text).value_or(0).range().low > tuning::largest_own_buffer);
  const std::uint64_t key = is_argument ? llvm::hash_combine(from.what, &function_)
                                        : llvm::hash_combine(from.what, place);
  std::vector<Expr>& earlier =
      machine_.inputs
          .by_place[is_whole_text ? std::uint64_t{llvm::hash_combine(text.object(), &function_)}
                                  : key];
  if (is_whole_text && !earlier.empty()) {
    machine_.inputs.note_reading(state_->facts, llvm::hash_combine(key, std::size_t{0}));
    return earlier.front();
  }
  if (earlier.size() >= tuning::max_inputs_at_one_place) return unknown(source, range);
  const SiteId where = site(shape);
  KnownInput input{
      .key = llvm::hash_combine(key, earlier.size()),
      .name = recorder.footprint.sites[where].name,
      .origin = is_command_line(from) ? origins::CommandLine::OneArgument : from.origin,
      .range = range,
      .is_from_library = from.kind == Cause::Kind::Library};
  // What a library takes for itself goes into no variable, whichever keeps its handle.
  if (input.name.empty() || shape.receiver == arity()) input.name = name_after(input.origin);
  if (is_command_line(from)) source = cause_from(Cause::Kind::Argument, input.origin);
  return earlier.emplace_back(
      machine_.inputs.read(state_->facts, std::move(input), where, source, range));
}

Value ModelCall::load(Value pointer, unsigned bytes) {
  ++machine_.recorder.steps;
  return Values::resolve(access().load(pointer, bytes, bytes >= 8), state_->facts);
}

bool ModelCall::load_known(Value pointer, std::span<std::uint8_t> out) {
  const Object* object =
      pointer.is(Value::Kind::Pointer) ? state_->memory.find(pointer.object()) : nullptr;
  if (object == nullptr || pointer.offset() < 0 || race_at(pointer, out.size())) return false;
  machine_.recorder.steps += 1 + out.size() / Slab::size * tuning::page_cost;
  const std::optional<Value> other = object->read_known(pointer.offset(), out, machine_.values);
  if (other && !other->is(Value::Kind::Uninitialized))
    machine_.wanted_causes.insert(cause_of(*other));
  return !other;
}

void ModelCall::store(Value pointer, Value value, unsigned bytes) {
  ++machine_.recorder.steps;
  if (notes_uses_ && llvm::is_contained(arguments_.values, pointer))
    effects_.results.push_back(pointer);
  access().store(pointer, value, bytes);
}

void ModelCall::note_moved(Value pointer) {
  if (machine_.refusals.has_refused()) machine_.refusals.on_use(*state_, pointer);
  // A copy by rows names one buffer many times, and the state of models is no buffer.
  const auto is_same = [&](Value other) {
    return other == pointer ||
           (other.has_object() && pointer.has_object() && other.object() == pointer.object());
  };
  if (notes_uses_ && llvm::none_of(effects_.moved, is_same) &&
      (!pointer.has_object() || machine_.image.is_shared_by_threads(pointer.object())))
    effects_.moved.push_back(pointer);
}

void ModelCall::copy(Value to, Value from, const Expr& bytes) {
  note_moved(to);
  note_moved(from);
  if (notes_uses_) machine_.observers.on_copy_from(*state_, from, bytes);
  machine_.copy(*state_, to, from, bytes);
}
void ModelCall::fill(Value to, Value byte, const Expr& bytes) {
  note_moved(to);
  access().fill(to, byte, bytes);
}

void ModelCall::clobber(Value pointer, CauseId cause) { access().clobber(pointer, cause); }

void ModelCall::clobber_arguments(CauseId cause) {
  effects_.clobbers = true;
  machine_.calls.clobber_arguments(*state_, arguments_, cause);
  give(Value::unknown(cause));
}

void ModelCall::clobber_memory(std::span<const Value> roots, CauseId cause) {
  note_gpu_work(roots);
  state_->memory.forget_gpu_writable(cause);
}

void ModelCall::run_launch(const KernelLaunch& launch, CauseId cause) {
  note_kernel(launch.kernel);
  note_gpu_work({&launch.arguments, 1});
  if (!machine_.launches.run(*state_, launch, cause)) state_->memory.forget_gpu_writable(cause);
}

void ModelCall::note_gpu_work(std::span<const Value> roots) {
  note_work(roots);
  machine_.trial_notes.works = true;
  if (effects_.kernel && !roots.empty()) extents_.check_launch(*state_, roots.front());
  if (notes_uses_) {
    effects_.works = true;
    machine_.observers.on_work(*state_, roots, arguments_.values, effects_);
  }
  if (effects_.kernel && !roots.empty()) {
    const Kernel unread;
    const Kernel& kernel = *effects_.kernel != nullptr ? **effects_.kernel : unread;
    machine_.kernel_stores.mark_targets(*state_, kernel, roots.front());
  }
}

void ModelCall::share(Value pointer, CauseId cause) {
  if (pointer.has_object()) state_->memory.share(pointer.object(), cause);
}

void ModelCall::expose(Value pointer, CauseId cause) { state_->memory.expose(pointer, cause); }

std::optional<CauseId> ModelCall::race_at(Value pointer, std::uint64_t bytes) {
  return machine_.observers.race_at(*state_, pointer, bytes);
}

Value ModelCall::allocate_host(const Expr& bytes) {
  return Value::pointer(machine_.objects.create_on_heap(*state_, bytes));
}

std::optional<Expr> ModelCall::object_bytes(Value pointer) {
  pointer = Values::resolve(pointer, state_->facts);
  const Object* object = pointer.has_object() ? state_->memory.find(pointer.object()) : nullptr;
  return object != nullptr && object->size.constant() != object_limit ? std::optional(object->size)
                                                                      : std::nullopt;
}

Value ModelCall::variable(std::string_view name) {
  return Value::pointer(machine_.image.hidden_variable(name, false));
}
Value ModelCall::thread_variable(std::string_view name) {
  return Value::pointer(machine_.image.hidden_variable(name, true));
}
std::optional<Value> ModelCall::global(std::string_view symbol) {
  return machine_.image.global(symbol);
}
SiteId ModelCall::site(const CallShape& shape) { return machine_.recorder.site(shape); }
std::uint32_t ModelCall::fresh_id() { return ++machine_.last_fresh_id; }

void ModelCall::assume(std::string_view assumption) {
  std::vector<std::string>& assumptions = machine_.recorder.footprint.assumptions;
  if (std::ranges::find(assumptions, assumption) == assumptions.end())
    assumptions.emplace_back(assumption);
}

}  // namespace vramfit
