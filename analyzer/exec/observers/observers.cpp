#include "analyzer/exec/observers/observers.h"

#include <llvm/IR/Function.h>

#include "analyzer/exec/memory/access.h"

namespace vramfit {

Observers::Observers(MemoryContext& memory, const Image& image, ObjectTable& objects,
                     RacyReads& racy_reads, const ExecutionRequest& request)
    : memory_(memory),
      image_(image),
      objects_(objects),
      races_(racy_reads),
      latent_wraps_(values_.recorder(), request.finds_faults() && request.trial.size() <= 1
                                            ? request.target.device.memory.bytes.count()
                                            : 0),
      uses_(values_, objects, request.records_uses) {
  if (request.records_uses && request.records_parts)
    parts_.emplace(values_, objects, image.program(), uses_);
}

std::shared_ptr<const Activity> Observers::finish() {
  if (parts_) uses_.activity.carving = parts_->finish();
  return uses_.finish();
}

bool Observers::follows_pointers_into(ObjectId id) const {
  const auto found = objects_.allocation_of.find(id);
  return parts_ && found != objects_.allocation_of.end() &&
         values_.recorder().footprint.allocations[found->second].space == Space::Device;
}

CauseId Observers::schedule() {
  return values_.recorder().cause(Cause::Kind::Thread,
                                  races_.overlaps() || !races_.active()
                                      ? "the order in which threads run"
                                      : "when a signal handler or a callback runs");
}

bool Observers::is_racy(State& state, Value address, Integer bytes) {
  if (address.is(Value::Kind::Choice)) {
    const bool first = is_racy(state, address.choice().if_true, bytes);
    return is_racy(state, address.choice().if_false, bytes) || first;
  }
  if (!address.has_object() || !image_.is_shared_by_threads(address.object())) return false;
  const ObjectId id = address.object();
  const Object* object = races_.watches(id) ? state.memory.find(id) : nullptr;
  if (object == nullptr || object->read_only) return false;
  const Range offsets = address.is(Value::Kind::Pointer)
                            ? Range::of(address.offset())
                            : state.facts.range(wrap(address.expr(), 64, true));
  const auto clamp = [](Integer offset) -> std::uint64_t {
    return std::clamp<Integer>(offset, 0, object_limit);
  };
  bool racy =
      races_.read(id, {clamp(offsets.low), clamp(offsets.high + bytes)}, values_.recorder().here);
  if (!racy && races_.has_blind_writer()) {
    state.memory.spread_escapes();
    racy = values_.has_escaped(id);
  }
  // Another schedule may store a pointer here that this one has yet to make.
  if (racy) {
    values_.overhear(id);
    Access(state, values_).escape_part(address, {0, bytes - 1});
  }
  return racy;
}

void Observers::on_copy(State& state, Value to, Value from, const Expr& bytes) {
  overflows_.copy(to, from, bytes);
  if (const auto race = race_at(state, from, bytes.range().high))
    Access(state, values_).fill(to, Value::unknown(*race), bytes);
}

void Observers::on_write(ObjectId id, Span span) {
  if (image_.is_shared_by_threads(id)) races_.write(id, span);
}

Moment Observers::enter_focus(const llvm::Function& function, const State& state,
                              std::span<const Value> arguments) {
  for (const llvm::Argument& parameter : function.args()) {
    if (parameter.getArgNo() >= arguments.size()) break;
    const Value value = Values::resolve(arguments[parameter.getArgNo()], state.facts);
    if (!value.is_known() || !parameter.getType()->isIntegerTy()) continue;
    uses_.activity.focus_arguments.try_emplace(
        parameter.getName().str(),
        sign_extend(value.bits(), parameter.getType()->getIntegerBitWidth()));
  }
  return tick();
}

std::uint32_t Observers::enter_loop() {
  uses_.enter_loop();
  if (parts_) parts_->enter_loop();
  return ownership_.first_of_iteration;
}

void Observers::leave_loop(std::uint32_t outer, const llvm::Instruction& source) {
  ownership_.first_of_iteration = outer;
  uses_.leave_loop(source);
  if (parts_) parts_->leave_loop();
}

void Observers::end_iteration(const Path& path, bool is_summarised) {
  ownership_.find_lost(*path.state, path.values);
  if (is_summarised) ownership_.assign_keys(*path.state);
}

Observers::OuterThread Observers::enter_thread(std::uint32_t id, std::span<const Value> hidden,
                                               bool is_callback) {
  races_.start(id, objects_.stack_top, is_callback);
  memory_.watching = true;
  const OuterThread outer{uses_.enter_thread(), ownership_.suspended.size()};
  ownership_.suspended.insert(ownership_.suspended.end(), hidden.begin(), hidden.end());
  return outer;
}

void Observers::leave_thread(OuterThread outer, bool writes_blindly) {
  ownership_.suspended.resize(outer.pointers);
  uses_.leave_thread(outer.number);
  races_.finish(writes_blindly);
}

void Observers::on_join(State& state, std::uint32_t id) {
  const bool wrote_blindly = races_.join(id);
  memory_.watching = false;
  for (const auto& [object, span] : races_.take_contested())
    state.memory.forget(object, span, schedule());
  if (wrote_blindly) state.memory.forget_escaped(schedule());
  memory_.watching = races_.active();
}

}  // namespace vramfit
