#include "analyzer/exec/observers/part_watch.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/SaveAndRestore.h>

#include <ranges>
#include <set>

#include "analyzer/exec/code/load_names.h"
#include "analyzer/exec/observers/use_watch.h"
#include "analyzer/footprint/element.h"
#include "analyzer/program/owners.h"

namespace vramfit {
namespace {

constexpr std::size_t most_inner_pointers = 20'000;
constexpr std::size_t most_inner_uses = 20'000;
constexpr std::size_t most_objects_of_work = 512;
/// A smaller allocation on the host is a node or a string.
constexpr Integer least_host_arena = 64 << 10;
/// Stands for a holder that has moved, or that has no name.
constexpr std::size_t no_pointer = SIZE_MAX;

/// The members and elements that lead to the pointer at `offset` of a `type`.
std::optional<std::string> path_to_pointer(const Program& program, const std::string& type,
                                           std::uint64_t offset) {
  const Shape& shape = program.shape(type);
  if (offset >= shape.bytes) return std::nullopt;
  if (shape.kind == Shape::Kind::Pointer) return "";
  if (shape.kind == Shape::Kind::Array) {
    const std::uint64_t stride = shape.bytes / shape.count;
    const auto rest = path_to_pointer(program, shape.element, offset % stride);
    return rest ? std::optional(fmt::format("[{}]{}", offset / stride, *rest)) : std::nullopt;
  }
  for (const Shape::Member& member : shape.members) {
    if (member.offset > offset) continue;
    if (const auto rest = path_to_pointer(program, member.type, offset - member.offset))
      return (member.name.empty() ? "" : "." + member.name) + *rest;
  }
  return std::nullopt;
}

std::optional<Expr> number_in(Value value) {
  if (value.is_known()) return Expr(value.bits());
  return value.is(Value::Kind::Formula) ? std::optional(value.expr()) : std::nullopt;
}

bool is_plain_name(llvm::StringRef text) {
  return !text.empty() && llvm::all_of(text, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

}  // namespace

/// Decoding a note costs more than running the call.
struct PartWatch::Notes {
  const notes::Call* of(const llvm::Instruction& call) {
    const auto [entry, is_new] = calls.try_emplace(&call);
    if (is_new) entry->second = notes::call_at(call);
    return entry->second ? &*entry->second : nullptr;
  }

  const Signature* of(const llvm::Function& function) {
    const auto [entry, is_new] = signatures.try_emplace(&function);
    if (is_new) entry->second = notes::signature_of(function);
    return entry->second ? &*entry->second : nullptr;
  }

  /// Null where the ABI splits a struct, so that the positions are in doubt.
  const notes::Argument* argument(const Frame& frame, std::size_t index) {
    const notes::Call* call = of(*frame.call);
    if (call == nullptr) return nullptr;
    const bool has_object = !call->object.name.empty() || call->object.exit != notes::Exit::None;
    const std::size_t first = has_object && call->first_parameter == 0 ? 1 : 0;
    return frame.arguments.size() == call->arguments.size() + first && index >= first
               ? &call->arguments[index - first]
               : nullptr;
  }

  std::map<const llvm::Instruction*, std::optional<notes::Call>> calls;
  std::map<const llvm::Function*, std::optional<Signature>> signatures;
};

PartWatch::PartWatch(Values& values, const ObjectTable& objects, const Program& program,
                     UseWatch& clock)
    : values_(values),
      objects_(objects),
      program_(program),
      clock_(clock),
      notes_(std::make_unique<Notes>()) {}

PartWatch::~PartWatch() = default;

std::optional<AllocationId> PartWatch::allocation_at(Value pointer) const {
  if (!pointer.has_object() || region_of(pointer.object()) != Region::Heap) return std::nullopt;
  const std::vector<Allocation>& allocations = recorder_.footprint.allocations;
  if (const auto own = objects_.allocation_of.find(pointer.object());
      own != objects_.allocation_of.end()) {
    const Space space = allocations[own->second].space;
    const bool is_linear = space == Space::Device || space == Space::Managed;
    return is_linear ? std::optional(own->second) : std::nullopt;
  }
  const auto host = objects_.host_allocation_of.find(pointer.object());
  return host != objects_.host_allocation_of.end() &&
                 allocations[host->second].bytes.range().high >= least_host_arena
             ? std::optional(host->second)
             : std::nullopt;
}

std::vector<const llvm::Instruction*> PartWatch::calls(std::size_t count) const {
  std::vector<const llvm::Instruction*> all;
  for (const Frame& frame : std::span(frames_).first(count)) all.push_back(frame.call);
  return all;
}

bool PartWatch::is_new(const Holder& holder, Value pointer) {
  if (holders_.size() >= most_inner_pointers) return false;
  const auto [entry, is_first] = holders_.try_emplace(holder, carving_.pointers.size());
  if (!is_first && entry->second != no_pointer &&
      carving_.pointers[entry->second].offset != Values::offset_of(pointer))
    carving_.pointers[std::exchange(entry->second, no_pointer)].name.clear();
  return is_first;
}

void PartWatch::add(InnerPointer::Kind kind, Value pointer, std::string name) {
  const SiteId site = name.empty() ? 0 : recorder_.quiet_site();
  carving_.pointers.push_back(
      {kind, *allocation_at(pointer), std::move(name), site, Values::offset_of(pointer)});
}

/// A table of addresses has no names, but the function that was given the struct knows its type.
std::string PartWatch::name_by_parameter(Value address) {
  for (std::size_t depth = frames_.size(); depth-- > 0;) {
    const Frame& frame = frames_[depth];
    const auto* call = llvm::dyn_cast<llvm::CallBase>(frame.call);
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    for (std::size_t i = 0; callee != nullptr && i < callee->arg_size(); ++i) {
      const Value given = i < frame.arguments.size() ? frame.arguments[i] : Value();
      if (!given.is(Value::Kind::Pointer) || given.object() != address.object() ||
          given.offset() > address.offset())
        continue;
      const Signature* signature = notes_->of(*callee);
      if (signature == nullptr) break;
      const auto& all = signature->parameters;
      const auto own =
          std::ranges::find(all, callee->getArg(i)->getName().str(), &Signature::Parameter::name);
      if (own == all.end()) continue;
      const Shape& type = program_.shape(own->type);
      const auto path = path_to_pointer(program_, type.element, address.offset() - given.offset());
      if (!path) continue;
      const auto index = static_cast<unsigned>(own - all.begin()) - (all[0].name == "this" ? 1 : 0);
      const notes::Keeper root =
          own->name == "this" ? notes::Keeper{.exit = notes::Exit::This}
                              : notes::Keeper{.name = own->name,
                                              .exit = notes::Exit::Parameter,
                                              .parameter = index,
                                              .is_pointer = type.kind == Shape::Kind::Pointer};
      return notes::owner_name(notes::member_of(root, *path, true), calls(depth + 1));
    }
  }
  return "";
}

std::string PartWatch::name_by_store(Value address) const {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(recorder_.here);
  if (store == nullptr) return "";
  const llvm::Value* whole = llvm::getUnderlyingObject(store->getPointerOperand());
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(whole)) {
    const auto path = path_to_pointer(
        program_, global->getAttribute(notes::type_attribute).getValueAsString().str(),
        address.offset());
    const std::string name = variable_name(*global);
    return path ? name.substr(name.rfind('.') + 1) + *path : "";
  }
  const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(store->getPointerOperand());
  if (step == nullptr) return "";
  const auto* local = llvm::dyn_cast<llvm::AllocaInst>(whole);
  const bool is_named = local != nullptr && is_plain_name(local->getName()) &&
                        local->getName() != "retval" && step->getPointerOperand() == local;
  if (is_named && step->getSourceElementType()->isArrayTy())
    return fmt::format("{}[{}]", local->getName().str(), address.offset() / sizeof(void*));
  if (!step->getSourceElementType()->isStructTy() || step->getNumIndices() != 2) return "";
  return (is_named ? local->getName().str() + "." : "") + name_of_load(*store);
}

void PartWatch::note_store(Value address, Value value) {
  pools_.note_store(address);
  latest_stores_[stores_++ % kept_stores] = value;
  const std::optional<AllocationId> id = allocation_at(value);
  if (!id || !address.is(Value::Kind::Pointer)) return;
  const llvm::Function& function = *recorder_.here->getFunction();
  if (!notes::is_users(function) || program_.kernel(function) != nullptr ||
      !is_new({*id, address.object(), address.offset(), ""}, value))
    return;
  std::string name = name_by_parameter(address);
  add(InnerPointer::Kind::Stored, value, name.empty() ? name_by_store(address) : std::move(name));
}

void PartWatch::enter_call(const llvm::Instruction& call, std::span<const Value> arguments) {
  frames_.push_back({&call, arguments, stores_});
  pools_.enter_call();
  const auto* site = llvm::dyn_cast<llvm::CallBase>(&call);
  if (site == nullptr || site->arg_size() != arguments.size()) return;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<AllocationId> id = allocation_at(arguments[i]);
    const notes::Argument* argument = id ? notes_->argument(frames_.back(), i) : nullptr;
    if (argument == nullptr || !is_plain_name(argument->text)) continue;
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(site->getArgOperand(i));
    if (parameter != nullptr && parameter->getName() == argument->text) continue;
    const auto function = reinterpret_cast<std::uintptr_t>(call.getFunction());
    if (is_new({*id, function, -1, argument->text}, arguments[i]))
      add(InnerPointer::Kind::Passed, arguments[i], argument->text);
  }
}

/// A pool's cursor is a pointer, or counts bytes or elements. The pool may store other numbers,
/// such as the room that is left, so the nearest end that holds what the call asked for is the
/// best.
std::optional<Expr> PartWatch::cursor_past(Value result, AllocationId id) const {
  const Allocation& request = recorder_.footprint.allocations[id];
  const Element* element = recorder_.footprint.sites[request.site].element.get();
  const Expr start = without_wraps(Values::offset_of(result));
  const auto is_past = [&](const Expr& end) {
    const Expr room = without_wraps(request.bytes) - end;
    return (end - start).range().low > 0 && room.range().high >= 0;
  };
  const auto holds_request = [&](const Expr& end) {
    return std::ranges::all_of(frames_.back().arguments, [&](Value each) {
      const std::optional<Expr> asked = number_in(each);
      return !asked || (end - start - without_wraps(*asked)).range().low >= 0;
    });
  };
  const auto is_better = [&](const Expr& end, const Expr& other) {
    if (holds_request(end) != holds_request(other)) return holds_request(end);
    return (holds_request(end) ? other - end : end - other).range().low > 0;
  };
  const std::uint64_t count = std::min(stores_ - frames_.back().earlier_stores, kept_stores);
  std::optional<Expr> best;
  for (std::uint64_t back = 1; back <= count; ++back) {
    const Value stored = latest_stores_[(stores_ - back) % kept_stores];
    std::optional<Expr> end = number_in(stored);
    if (stored.has_object() && stored.object() == result.object()) {
      end = Values::offset_of(stored);
    } else if (end && !is_past(without_wraps(*end)) && element != nullptr) {
      end = *end * element->bytes;
    }
    if (end) end = without_wraps(*end);
    if (end && is_past(*end) && (!best || is_better(*end, *best))) best = end;
  }
  return best;
}

void PartWatch::leave_call(Value result) {
  const Frame frame = frames_.back();
  pools_.leave_call(*frame.call, frame.arguments, result);
  const std::optional<AllocationId> id = allocation_at(result);
  const notes::Call* call = id ? notes_->of(*frame.call) : nullptr;
  const std::optional<Expr> end =
      call != nullptr && !call->result.keeper.name.empty() &&
              call->result.keeper.exit != notes::Exit::Returned &&
              std::ranges::any_of(call->arguments, &notes::Argument::is_integer)
          ? cursor_past(result, *id)
          : std::nullopt;
  frames_.pop_back();
  if (!end || carving_.pointers.size() >= most_inner_pointers) return;
  const llvm::SaveAndRestore here(recorder_.here, frame.call);
  add(InnerPointer::Kind::Taken, result,
      notes::owner_name(call->result.keeper, calls(frames_.size())));
  carving_.pointers.back().end = end;
}

/// As the outermost call has it, since that is where the caller chose between part and whole.
std::string PartWatch::spelling_of_start(ObjectId object) {
  std::string spelling;
  for (const Frame& frame : frames_ | std::views::reverse) {
    const auto* site = llvm::dyn_cast<llvm::CallBase>(frame.call);
    if (site == nullptr || site->arg_size() != frame.arguments.size()) continue;
    bool is_passed_on = true;
    for (std::size_t i = 0; i < frame.arguments.size(); ++i) {
      const notes::Argument* argument =
          frame.arguments[i] == Value::pointer(object) ? notes_->argument(frame, i) : nullptr;
      if (argument == nullptr) continue;
      // Two names for the start in one call may be the part and the whole.
      if (!is_passed_on && spelling != argument->text) return "";
      spelling = argument->text;
      const auto* parameter = llvm::dyn_cast<llvm::Argument>(site->getArgOperand(i));
      is_passed_on =
          parameter != nullptr && llvm::StringRef(spelling).ends_with(parameter->getName());
    }
    if (!is_passed_on) return spelling;
  }
  return "";
}

void PartWatch::add_use(AllocationId id, Range bytes, std::optional<std::string> spelling) {
  if (uses_.size() >= most_inner_uses) carving_.has_all_uses = false;
  if (!carving_.has_all_uses) return;
  const SiteId site = recorder_.quiet_site();
  const Moment now = clock_.tick();
  const auto [entry, is_first] =
      uses_.try_emplace({id, bytes.low, bytes.high, spelling}, carving_.uses.size());
  if (is_first) {
    carving_.uses.push_back(
        {id, bytes, std::move(spelling), site, site, loops_ > 0 ? loop_start_ : now, 0});
  }
  InnerUse& use = carving_.uses[entry->second];
  if (loops_ > 0 && use.last < loop_start_) used_in_loop_.push_back(entry->second);
  use.last_site = site;
  use.last = now;
}

void PartWatch::note_work(const State& state, std::span<const Value> roots) {
  if (!carving_.has_all_uses) return;
  const llvm::SaveAndRestore unspent(recorder_.steps);
  std::vector<Value> open(roots.begin(), roots.end());
  llvm::DenseSet<ObjectId> seen;
  while (!open.empty() && seen.size() < most_objects_of_work) {
    const Value value = open.back();
    open.pop_back();
    if (value.is(Value::Kind::Choice)) {
      open.insert(open.end(), {value.choice().if_true, value.choice().if_false});
    } else if (value.is(Value::Kind::Bundle)) {
      for (const Part& part : value.bundle().parts) open.push_back(part.value);
    } else if (const std::optional<AllocationId> id = allocation_at(value)) {
      const Range offsets = state.facts.range(Values::offset_of(value));
      add_use(*id, offsets,
              offsets.low <= 0 ? std::optional(spelling_of_start(value.object())) : std::nullopt);
    } else if (value.has_object() && seen.insert(value.object()).second) {
      if (const Object* object = state.memory.find_touched(value.object()))
        object->for_each_pointer(whole_object, values_, [&](Value each) { open.push_back(each); });
    }
  }
  if (!open.empty()) carving_.has_all_uses = false;
}

void PartWatch::note_copy(const State& state, Value pointer, const Expr& bytes) {
  if (pointer.is(Value::Kind::Choice)) {
    note_copy(state, pointer.choice().if_true, bytes);
    note_copy(state, pointer.choice().if_false, bytes);
  } else if (const std::optional<AllocationId> id = allocation_at(pointer)) {
    const Expr start = Values::offset_of(pointer);
    add_use(*id, {state.facts.range(start).low, state.facts.range(start + bytes).high - 1}, {});
    copied_.push_back(*id);
  }
}

void PartWatch::note_moved(const State& state, std::span<const Value> pointers) {
  const std::vector<AllocationId> measured = std::exchange(copied_, {});
  for (const Value pointer : pointers) {
    const std::optional<AllocationId> id = allocation_at(pointer);
    if (!id || !llvm::is_contained(measured, *id)) note_copy(state, pointer, object_limit);
  }
  copied_.clear();
}

void PartWatch::enter_loop() {
  if (loops_++ == 0) loop_start_ = clock_.tick();
}

void PartWatch::leave_loop() {
  if (--loops_ > 0 || used_in_loop_.empty()) return;
  // They keep their order, which says where each part is used last.
  std::ranges::sort(used_in_loop_, {}, [this](std::size_t use) { return carving_.uses[use].last; });
  for (const std::size_t use : std::exchange(used_in_loop_, {}))
    carving_.uses[use].last = clock_.tick();
}

Carving PartWatch::finish() {
  // Some parts without the others would get each other's bytes.
  if (holders_.size() >= most_inner_pointers || carving_.pointers.size() >= most_inner_pointers)
    return {};
  // A variable that moves from part to part does not mean the whole when it is at the start.
  std::set<std::pair<AllocationId, std::string>> cursors;
  for (const auto& [holder, pointer] : holders_) {
    if (pointer == no_pointer && !std::get<3>(holder).empty())
      cursors.emplace(std::get<0>(holder), std::get<3>(holder));
  }
  for (InnerUse& use : carving_.uses) {
    if (use.spelling && cursors.contains({use.allocation, *use.spelling})) use.spelling.reset();
  }
  std::erase_if(carving_.pointers, [](const InnerPointer& each) {
    return each.name.empty() || each.offset.mentions(Symbol::Kind::Iteration);
  });
  carving_.blocks = pools_.finish();
  return std::move(carving_);
}

}  // namespace vramfit
