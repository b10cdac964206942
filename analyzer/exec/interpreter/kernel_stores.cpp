#include "analyzer/exec/interpreter/kernel_stores.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/program/kernel.h"

namespace vramfit {
namespace {

/// Finds what each value of a kernel may point to, whatever the order of its instructions.
class StoreSearch {
 public:
  std::vector<KernelStores::Route> run(const llvm::Function& kernel) && {
    functions_.insert(&kernel);
    for (const llvm::Argument& parameter : kernel.args()) {
      const Address own{area_of({nullptr, {std::int64_t{8} * parameter.getArgNo()}}), 0};
      const Offset offset = parameter.getType()->isAggregateType() ? Offset() : 0;
      add(values_[&parameter],
          parameter.hasByValAttr() ? Addresses{own} : load({own.first, offset}));
    }
    while (std::exchange(has_changed_, false)) {
      // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
      for (std::size_t next = 0; next < functions_.size(); ++next) {
        for (const llvm::Instruction& instruction : llvm::instructions(*functions_[next]))
          visit(instruction);
      }
    }
    std::vector<KernelStores::Route> routes;
    for (const Area& area : areas_) {
      // The arguments themselves are copies.
      if (area.is_written && area.route.size() > 1) routes.push_back(area.route);
    }
    return routes;
  }

 private:
  using Offset = std::optional<std::int64_t>;
  using Address = std::pair<std::size_t, Offset>;  ///< In one of `areas_`.
  using Addresses = std::set<Address>;
  /// Bytes that were copied to an area: where to, where from, and how many.
  using Copy = std::tuple<Offset, Address, Offset>;
  /// A variable of the kernel, or else the memory at the end of `route`.
  struct Area {
    KernelStores::Route route;
    std::map<Offset, Addresses> stored{};
    std::set<Copy> copies{};
    bool is_written = false;
  };

  static constexpr std::size_t longest_route = 5;
  /// A pointer that steps through an area would have ever more.
  static constexpr std::ptrdiff_t most_offsets = 12;

  std::size_t area_of(const std::pair<const llvm::Value*, KernelStores::Route>& name) {
    const auto [entry, is_new] = names_.try_emplace(name, areas_.size());
    if (is_new) areas_.push_back({name.second});
    return entry->second;
  }

  void add(Addresses& to, const Addresses& more) {
    for (Address address : more) {
      const auto first = to.lower_bound({address.first, {}});
      if (first != to.end() && *first == Address{address.first, {}}) continue;
      if (!to.contains(address) &&
          std::distance(first, to.lower_bound({address.first + 1, {}})) >= most_offsets)
        address.second.reset();
      has_changed_ = to.insert(address).second || has_changed_;
    }
  }

  Addresses of(const llvm::Value* value) {
    if (llvm::isa<llvm::Constant>(value)) value = value->stripInBoundsOffsets();
    if (llvm::isa<llvm::AllocaInst>(value)) return {{area_of({value, {}}), 0}};
    if (llvm::isa<llvm::GlobalVariable>(value)) return {{area_of({value, {}}), {}}};
    const auto found = values_.find(value);
    return found != values_.end() ? found->second : Addresses{};
  }

  static Addresses moved(const Addresses& addresses, Offset by) {
    Addresses result;
    for (const auto& [area, offset] : addresses)
      result.emplace(area, offset && by ? Offset(*offset + *by) : Offset());
    return result;
  }

  void load(Address from, Addresses& seen, Addresses& result) {
    if (std::ssize(seen) > 8 * most_offsets) from.second.reset();
    if (!seen.insert(from).second) return;
    const Offset at = from.second;
    const Area& area = areas_[from.first];
    for (const auto& [offset, held] : area.stored) {
      if (!at || !offset || at == offset) result.insert(held.begin(), held.end());
    }
    for (const auto& [to, source, bytes] : area.copies) {
      const bool is_exact = at && to;
      if (is_exact && (*at < *to || (bytes && *at >= *to + *bytes))) continue;
      load(*moved({source}, is_exact ? Offset(*at - *to) : Offset()).begin(), seen, result);
    }
    if (area.route.empty() || area.route.size() == longest_route) return;
    KernelStores::Route route = area.route;
    // Only an argument and what it points to are told apart by member, which keeps routes few.
    route.push_back(route.size() <= 2 ? at : Offset());
    result.emplace(area_of({nullptr, route}), 0);
  }

  Addresses load(Address from) {
    Addresses seen;
    Addresses result;
    load(from, seen, result);
    return result;
  }

  Addresses load_all(const Addresses& from) {
    Addresses result;
    for (const Address& each : from) result.merge(load(each));
    return result;
  }

  void store(const Addresses& to, const Addresses& value) {
    for (const auto& [area, offset] : to) {
      areas_[area].is_written = true;
      if (!value.empty()) add(areas_[area].stored[offset], value);
    }
  }

  static bool may_hold_address(const llvm::Type& type) {
    return type.isPointerTy() || type.isIntegerTy(64) || type.isAggregateType() ||
           (type.isVectorTy() && may_hold_address(*type.getScalarType()));
  }

  /// Where an access of `type` through `pointer` may find an address.
  Addresses places(const llvm::Value* pointer, const llvm::Type& type) {
    return moved(of(pointer), type.isAggregateType() || type.isVectorTy() ? Offset() : 0);
  }

  void visit_copy(const llvm::MemTransferInst& copy) {
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(copy.getLength());
    const Offset bytes = length != nullptr ? Offset(length->getSExtValue()) : Offset();
    for (const auto& [area, offset] : of(copy.getRawDest())) {
      areas_[area].is_written = true;
      for (const Address& source : of(copy.getRawSource()))
        has_changed_ = areas_[area].copies.emplace(offset, source, bytes).second || has_changed_;
    }
  }

  void enter(const llvm::CallBase& call, const llvm::Function& callee) {
    has_changed_ = functions_.insert(&callee) || has_changed_;
    for (unsigned index = 0; index < std::min<unsigned>(call.arg_size(), callee.arg_size());
         ++index)
      add(values_[callee.getArg(index)], of(call.getArgOperand(index)));
    add(values_[&call], Addresses(values_[&callee]));
  }

  void visit_call(const llvm::CallBase& call) {
    const llvm::Function* callee = call.getCalledFunction();
    if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call)) return visit_copy(*copy);
    if (callee != nullptr && !callee->isDeclaration()) return enter(call, *callee);
    if (call.isIndirectCall()) {
      for (const llvm::Function& target : *call.getModule()) {
        if (target.getFunctionType() == call.getFunctionType() && !target.isDeclaration() &&
            target.hasAddressTaken())
          enter(call, target);
      }
      return;
    }
    for (const llvm::Use& argument : call.args()) {
      const Addresses given = moved(of(argument), {});
      add(values_[&call], given);
      if (!call.onlyReadsMemory() && !call.onlyReadsMemory(argument.getOperandNo()))
        store(given, {});
    }
  }

  void visit(const llvm::Instruction& instruction) {
    const llvm::Type& type = *instruction.getType();
    const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
    if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) return visit_call(*call);
    if (llvm::isa<llvm::StoreInst>(instruction))
      return store(places(operand(1), *operand(0)->getType()), of(operand(0)));
    if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction))
      store(of(operand(0)), of(operand(instruction.getNumOperands() - 1)));
    if (llvm::isa<llvm::ReturnInst>(instruction) && instruction.getNumOperands() > 0)
      return add(values_[instruction.getFunction()], of(operand(0)));
    if (!may_hold_address(type) || llvm::isa<llvm::AllocaInst>(instruction)) return;
    if (const auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      const llvm::DataLayout& layout = element->getDataLayout();
      llvm::APInt bytes(layout.getIndexTypeSizeInBits(element->getType()), 0);
      const bool is_fixed = element->accumulateConstantOffset(layout, bytes);
      add(values_[element], moved(of(operand(0)), is_fixed ? bytes.getSExtValue() : Offset()));
    } else if (instruction.mayReadFromMemory()) {
      add(values_[&instruction], load_all(places(operand(0), type)));
    } else {
      for (const llvm::Value* source : instruction.operands())
        add(values_[&instruction], moved(of(source), instruction.isBinaryOp() ? Offset() : 0));
    }
  }

  std::deque<Area> areas_;
  std::map<std::pair<const llvm::Value*, KernelStores::Route>, std::size_t> names_;
  /// A function has what it may return.
  std::map<const llvm::Value*, Addresses> values_;
  llvm::SetVector<const llvm::Function*> functions_;
  bool has_changed_ = true;
};

bool is_plain_host_memory(const Object& object) {
  return !object.gpu_writable && !object.read_only;
}

}  // namespace

void KernelStores::mark(State& state, Value pointer,
                        std::span<const std::optional<std::int64_t>> route) {
  if (pointer.is(Value::Kind::Choice)) {
    mark(state, pointer.choice().if_true, route);
    mark(state, pointer.choice().if_false, route);
  }
  const Object* object = pointer.has_object() ? state.memory.find(pointer.object()) : nullptr;
  if (object == nullptr) return;
  if (route.empty()) {
    if (is_plain_host_memory(*object)) state.memory.make_gpu_writable(pointer.object());
    return;
  }
  Span span = whole_object;
  if (route.front() && pointer.is(Value::Kind::Pointer)) {
    span.begin = static_cast<std::uint64_t>(pointer.offset() + *route.front());
    span.end = span.begin + 8;
  }
  std::vector<Value> next;
  object->for_each_pointer(span, machine_.values, [&](Value inner) { next.push_back(inner); });
  for (const Value inner : next) mark(state, inner, route.subspan(1));
}

std::vector<ObjectId> KernelStores::host_memory_behind(State& state, Value arguments) const {
  const auto pointers_in = [&](Value address, std::vector<Value>& found) {
    if (const Object* own = address.has_object() ? state.memory.find(address.object()) : nullptr)
      own->for_each_pointer(whole_object, machine_.values,
                            [&](Value pointer) { found.push_back(pointer); });
  };
  std::vector<Value> addresses;
  pointers_in(arguments, addresses);
  std::vector<Value> passed;
  for (const Value address : addresses) pointers_in(address, passed);
  std::vector<ObjectId> objects;
  state.memory.for_each_reachable(std::move(passed), [&](ObjectId id) {
    if (is_plain_host_memory(*state.memory.find(id))) objects.push_back(id);
  });
  return objects;
}

void KernelStores::mark_targets(State& state, const Kernel& kernel, Value arguments) {
  if (!arguments.is(Value::Kind::Pointer)) return;
  if (kernel.body == nullptr) {
    for (const ObjectId id : host_memory_behind(state, arguments))
      state.memory.make_gpu_writable(id);
    return;
  }
  if (!routes_.contains(&kernel)) {
    // The code is searched only once a launch passes it host memory.
    if (host_memory_behind(state, arguments).empty()) return;
    routes_[&kernel] = StoreSearch().run(*kernel.body);
  }
  for (const Route& route : routes_[&kernel]) mark(state, arguments, route);
}

}  // namespace vramfit
