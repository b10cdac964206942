#include "analyzer/exec/observers/observers.h"

#include <llvm/IR/Function.h>

#include "analyzer/exec/memory/access.h"

namespace vramfit {

Observers::Observers(MemoryContext& memory, const Image& image, ObjectTable& objects,
                     RacyReads& racy_reads, bool records_uses)
    : memory_(memory),
      image_(image),
      objects_(objects),
      races_(racy_reads),
      uses_(values_, objects, records_uses) {}

CauseId Observers::schedule() {
  return values_.recorder().cause(Cause::Kind::Thread, "the order in which threads run");
}

bool Observers::is_racy(Value address, std::uint64_t bytes) {
  if (!memory_.watching || !address.is(Value::Kind::Pointer) ||
      !image_.is_shared_by_threads(address.object()))
    return false;
  const auto offset = static_cast<std::uint64_t>(address.offset());
  return races_.read(address.object(), {offset, offset + bytes}, values_.recorder().here);
}

Value Observers::on_load(Value address, unsigned bytes, Value value) {
  if (!is_racy(address, bytes)) return value;
  // Another schedule may store a pointer here that this one has yet to make.
  values_.escape(Value::pointer(address.object()));
  return values_.havoc({value}, schedule());
}

void Observers::on_copy(State& state, Value to, Value from, const Expr& bytes) {
  overflows_.copy(to, from, bytes);
  if (bytes.constant() && is_racy(from, static_cast<std::uint64_t>(bytes.number())))
    Access(state, values_).fill(to, Value::unknown(schedule()), bytes);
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
  return ownership_.first_of_iteration;
}

void Observers::leave_loop(std::uint32_t outer, const llvm::Instruction& source) {
  ownership_.first_of_iteration = outer;
  uses_.leave_loop(source);
}

void Observers::end_iteration(const Path& path, bool is_summarised) {
  ownership_.find_lost(*path.state, path.values);
  if (is_summarised) ownership_.assign_keys(*path.state);
}

std::uint32_t Observers::enter_thread(std::uint32_t id) {
  races_.start(id, objects_.stack_top);
  memory_.watching = true;
  return uses_.enter_thread();
}

void Observers::leave_thread(std::uint32_t outer) {
  uses_.leave_thread(outer);
  races_.finish();
}

void Observers::on_join(State& state, std::uint32_t id) {
  races_.join(id);
  memory_.watching = false;
  for (const auto& [object, span] : races_.take_contested())
    state.memory.forget(object, span, schedule());
  memory_.watching = races_.active();
}

void Observers::on_work(const State& state, std::span<const Value> roots,
                        std::span<const Value> arguments, const CallEffects& effects) {
  if (roots.empty()) uses_.note_replay();
  std::vector<Value> all(roots.begin(), roots.end());
  all.insert(all.end(), arguments.begin(), arguments.end());
  uses_.note_work(state, std::move(all), effects);
}

}  // namespace vramfit
