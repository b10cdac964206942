#include "analyzer/exec/entry/entry_arguments.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "analyzer/exec/code/load_names.h"
#include "analyzer/exec/entry/entry.h"
#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

using Root = origins::Caller::Root;

Location location_of(const llvm::Function& function) {
  const llvm::DISubprogram* source = function.getSubprogram();
  if (source == nullptr) return {};
  return {notes::tidy_path(source->getFilename()), source->getLine(), 1};
}

/// For Fortran, whose types are not noted.
Shape shape_in_ir(const llvm::Type& type) {
  if (!type.isIntegerTy(32) && !type.isIntegerTy(64)) return {};
  return {.kind = Shape::Kind::Signed, .bytes = type.getIntegerBitWidth() / 8};
}

/// Whether code other than the global constructors may write `variable`.
bool may_change(const llvm::GlobalVariable& variable) {
  if (variable.hasAttribute(notes::table_attribute)) return false;
  return !variable.hasLocalLinkage() ||
         std::ranges::any_of(variable.users(), [](const llvm::User* user) {
           const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
           return instruction == nullptr ||
                  (!llvm::isa<llvm::LoadInst>(instruction) &&
                   !instruction->getFunction()->getName().starts_with("__cxx_global_var_init"));
         });
}

class ArgumentMaker {
 public:
  ArgumentMaker(Machine& machine, State& state, const TrialCall& call, unsigned index)
      : machine_(machine), state_(state), call_(call), index_(index) {}

  Value make(const llvm::Argument& argument, std::optional<Value> subject) {
    // The ABI passes a small struct in up to two pieces.
    const auto [name, piece] = argument.getName().split(".coerce");
    const auto parameter =
        std::ranges::find(signature_.parameters, name, &Signature::Parameter::name);
    const std::string type = parameter != signature_.parameters.end() ? parameter->type : "";
    const Shape& shape = machine_.image.program().shape(type);
    CallerObjects::Place place = place_of(argument, name.str());
    const bool is_subject = machine_.request.trial.size() > 1 &&
                            place.holder.subject == call_.subject &&
                            call_.subject.kind != Subject::Kind::Variables;
    if (is_subject && subject) return passing(*subject);
    place.is_state = is_subject || call_.ends_subject;
    if (argument.hasStructRetAttr()) return blank(signature_.result);
    if (name == "this" && signature_.role != Signature::Role::Method &&
        signature_.role != Signature::Role::Destructor)
      return blank(shape.element);
    const bool is_whole = name == argument.getName();
    if (is_whole && argument.getType()->isPointerTy()) {
      if (is_subject && call_.subject.kind == Subject::Kind::Argument)
        return callers_.reference(place, call_.subject.type);
      if (type.empty() || shape.kind >= Shape::Kind::Array) return callers_.reference(place, type);
    }
    if (const Shape own = shape_in_ir(*argument.getType());
        type.empty() && is_whole && own.bytes != 0)
      return callers_.number(place, own);
    Object value(object_limit, callers_.unknown(place));
    callers_.fill(value, place, type);
    const auto bytes = call_.function->getDataLayout().getTypeStoreSize(argument.getType());
    return value.read(piece == "1" ? 8 : 0, bytes, machine_.values);
  }

 private:
  [[nodiscard]] CallerObjects::Place place_of(const llvm::Argument& argument,
                                              std::string name) const {
    if (name.empty()) name = fmt::format("parameter{}", argument.getArgNo() + 1);
    const bool is_this = name == "this";
    CallerObjects::Place place{
        .origin = {is_this ? Root::Object : Root::Parameter, name},
        .path = is_this ? "" : name,
        .holder = {.subject = {Subject::Kind::Argument, argument.getArgNo()}, .call = index_},
        .where = location_of(*call_.function)};
    for (const Subject& subject : subjects_) {
      if (subject.kind != Subject::Kind::Result && subject.argument == argument.getArgNo())
        place.holder.subject = subject;
    }
    return place;
  }

  /// Room for an object that the call builds.
  Value blank(const std::string& type) {
    const std::uint64_t bytes = machine_.image.program().shape(type).bytes;
    const ObjectId id = machine_.objects.create_on_heap(state_, bytes != 0 ? bytes : object_limit);
    callers_.adopt(id);
    machine_.observers.on_held_by_caller(Value::pointer(id));
    return Value::pointer(id);
  }

  Value passing(Value subject) {
    if (call_.subject.kind != Subject::Kind::BehindArgument) return subject;
    const Value slot = blank("");
    machine_.access(state_).store(slot, subject, 8);
    return slot;
  }

  Machine& machine_;
  State& state_;
  const TrialCall& call_;
  unsigned index_;
  CallerObjects& callers_ = machine_.callers;
  Signature signature_ = notes::signature_of(*call_.function).value_or(Signature());
  std::vector<Subject> subjects_ = subjects_of(machine_.image.program(), *call_.function);
};

void add_handles(Machine& machine, State& state, Value place, const std::string& type,
                 std::vector<Value>& found) {
  const Program& program = machine.image.program();
  const Shape& shape = program.shape(type);
  if (!place.is(Value::Kind::Pointer) || state.memory.find_touched(place.object()) == nullptr)
    return;
  const auto add = [&](Value start, std::uint64_t offset, const std::string& part) {
    if (start.is(Value::Kind::Pointer))
      add_handles(machine, state, Value::pointer(start.object(), start.offset() + offset), part,
                  found);
  };
  if (shape.kind == Shape::Kind::Reference &&
      program.shape(shape.element).kind == Shape::Kind::Tensor)
    found.push_back(place);
  for (const Shape::Member& member : shape.members) add(place, member.offset, member.type);
  for (std::uint64_t i = 0; shape.kind == Shape::Kind::Vector && i < tuning::named_elements; ++i) {
    if (machine.values.is_foreign(place) && program.shape(shape.element).bytes == sizeof(void*))
      add(machine.access(state).load(place, 8), i * sizeof(void*), shape.element);
  }
}

}  // namespace

std::vector<Value> dropped_tensors(Machine& machine, State& state, const llvm::Function& function,
                                   std::span<const Value> arguments) {
  const Program& program = machine.image.program();
  const bool is_exported = llvm::is_contained(notes::exports_of(program.host()), &function);
  std::vector<Value> found;
  for (const auto& [name, type] : notes::signature_of(function).value_or(Signature()).parameters) {
    const auto argument = llvm::find_if(
        function.args(), [&](const llvm::Argument& each) { return each.getName() == name; });
    const Shape& shape = program.shape(type);
    const bool is_reference = shape.kind == Shape::Kind::Reference;
    if (argument != function.arg_end() && name != "this" && (is_exported || !is_reference))
      add_handles(machine, state, arguments[argument->getArgNo()],
                  is_reference ? shape.element : type, found);
  }
  return found;
}

std::vector<Value> entry_arguments(Machine& machine, State& state, const TrialCall& call,
                                   unsigned index, std::optional<Value> subject) {
  ArgumentMaker maker(machine, state, call, index);
  std::vector<Value> arguments;
  for (const llvm::Argument& argument : call.function->args())
    arguments.push_back(maker.make(argument, subject));
  return arguments;
}

HeldAt holder_of(const llvm::GlobalVariable& variable) {
  const llvm::StringRef symbol = variable.getName();
  const bool is_local = symbol.starts_with("_ZZ") ||
                        (symbol.contains('.') && !llvm::isDigit(symbol.split('.').second.front()));
  return {.members = "/::" + symbol.str(), .has_owner = is_local};
}

void forget_library_state(Machine& machine, State& state, std::span<const TrialCall> calls) {
  Image& image = machine.image;
  llvm::DenseSet<ObjectId> named;
  for (const TrialCall& call : calls)
    named.insert_range(image.reach(*image.function(image.constant(*call.function))).variables);
  for (const llvm::GlobalVariable& variable : image.program().host().globals()) {
    if (!variable.hasAttribute(notes::user_attribute) || variable.isConstant() ||
        Program::lives_on_gpu(variable) || !may_change(variable))
      continue;
    const Value address = image.constant(variable);
    CallerObjects::Place place{.origin = {Root::Variable, llvm::demangle(variable.getName())},
                               .path = variable_name(variable),
                               .holder = holder_of(variable),
                               .is_state = calls.size() > 1};
    const Shape plain = shape_in_ir(*variable.getValueType());
    if (plain.bytes != 0) {
      const Value first = machine.access(state).load(address, plain.bytes);
      if (first.is_known()) place.initial = sign_extend(first.bits(), 8 * plain.bytes);
    }
    state.memory.forget(address.object(), whole_object, machine.callers.unknown(place).cause());
    Object* object = named.contains(address.object())
                         ? state.memory.edit(address.object(), whole_object)
                         : nullptr;
    if (object == nullptr) continue;
    if (variable.hasAttribute(notes::type_attribute)) {
      machine.callers.fill(*object, place,
                           variable.getAttribute(notes::type_attribute).getValueAsString().str());
    } else if (plain.bytes != 0) {
      object->write(0, plain.bytes, machine.callers.number(place, plain), machine.values);
    }
  }
}

}  // namespace vramfit
