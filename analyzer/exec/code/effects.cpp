#include "analyzer/exec/code/effects.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/Regex.h>

#include <set>

#include "analyzer/exec/code/image.h"
#include "analyzer/exec/code/inlining.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Pointees = llvm::SmallVector<Pointee, 2>;

bool is_alike(const Pointee& one, const Pointee& other) {
  return one.root == other.root && one.is_beyond == other.is_beyond;
}

bool is_local(const Pointee& pointee) {
  return llvm::isa_and_present<llvm::AllocaInst>(pointee.root);
}

/// The `bytes` at a pointee, counted from it.
Pointee part_of(Pointee pointee, Range bytes) {
  if (!pointee.is_beyond) pointee.offsets = pointee.offsets + bytes;
  return pointee;
}

Pointee beyond(Pointee pointee, Range bytes) {
  return {pointee.root, true, part_of(pointee, bytes).offsets};
}

/// Keeps parts apart unless they touch, since the members between them may be the ones that matter.
void add_part(std::vector<Pointee>& parts, Pointee part) {
  std::erase_if(parts, [&](const Pointee& each) {
    const bool touches =
        is_alike(each, part) && !intersect(each.offsets + Range{-1, 1}, part.offsets).empty();
    if (touches) part.offsets = hull(part.offsets, each.offsets);
    return touches;
  });
  parts.push_back(part);
}

/// A pointer can also travel as a wide number, or a byte at a time.
bool may_carry_pointer(const llvm::Type& type) {
  return type.isIntegerTy() ? type.getIntegerBitWidth() == 8 || type.getIntegerBitWidth() >= 64
                            : !type.isFloatingPointTy() && !type.isVoidTy();
}

/// An index into a struct's array is taken to stay there, unless the array may be a flexible one.
Range offsets_of(const llvm::GEPOperator& step, const llvm::DataLayout& layout) {
  llvm::APInt offset(64, 0);
  if (step.accumulateConstantOffset(layout, offset)) return Range::of(offset.getSExtValue());
  auto* array = llvm::dyn_cast<llvm::ArrayType>(step.getSourceElementType());
  const auto* outer = llvm::dyn_cast<llvm::GEPOperator>(step.getPointerOperand());
  const auto* first = llvm::dyn_cast<llvm::ConstantInt>(step.getOperand(1));
  if (array == nullptr || array->getNumElements() <= 1 || step.getNumIndices() != 2 ||
      first == nullptr || !first->isZero() || outer == nullptr ||
      !outer->getSourceElementType()->isStructTy())
    return {};
  const Integer stride = layout.getTypeAllocSize(array->getElementType()).getFixedValue();
  return {0, stride * (array->getNumElements() - 1)};
}

/// The format is the last fixed argument of the variadic functions that have `Model::outputs`.
bool may_write_by_format(const llvm::CallBase& call) {
  const unsigned fixed = call.getFunctionType()->getNumParams();
  if (fixed == 0 || fixed == call.arg_size()) return false;
  llvm::StringRef format;
  return !llvm::getConstantStringInfo(call.getArgOperand(fixed - 1), format) ||
         may_store_count(format);
}

/// Finds the effects of a function and its callees. A recursion starts from none, and is searched
/// again until they stop growing.
class CallSearch {
 public:
  explicit CallSearch(Image& image) : image_(image) {}

  void finish(Function& root);
  /// Null once too many functions have been searched.
  const Effects* effects_of(Function& function);

 private:
  struct Entry {
    Effects effects;
    unsigned round = 0;
    bool is_open = false;
  };

  void merge(std::vector<Pointee>& parts, const std::vector<Pointee>& more);

  Image& image_;
  std::map<Function*, Entry> entries_;
  unsigned round_ = 0;
  bool has_recursion_ = false;
  bool has_grown_ = false;
};

/// Finds the effects of one body. It disregards the order of instructions.
class BodySearch {
 public:
  BodySearch(Image& image, CallSearch& calls, const llvm::Function& source)
      : image_(image), calls_(calls), source_(source), layout_(source.getDataLayout()) {}

  Effects run() && {
    const llvm::ReversePostOrderTraversal blocks(&source_);
    for (has_grown_ = true; std::exchange(has_grown_, false); is_first_round_ = false) {
      for (const llvm::BasicBlock* block : blocks) {
        for (const llvm::Instruction& instruction : *block) visit(instruction);
      }
    }
    const auto is_own = [](const Pointee& each) { return each.root == nullptr || is_local(each); };
    std::erase_if(effects_.written, is_own);
    look_through_locals(effects_.escaping);
    for (auto& [number, pointees] : effects_.results) look_through_locals(pointees);
    return std::move(effects_);
  }

 private:
  Pointees pointees_of(const llvm::Value* value) {
    if (llvm::isa<llvm::Argument, llvm::GlobalVariable, llvm::AllocaInst>(value))
      return {{value, false, value->getType()->isPointerTy() ? Range::of(0) : Range()}};
    if (llvm::isa<llvm::Instruction>(value)) return pointees_.lookup(value);
    if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(value)) return pointees_after(*step);
    if (const auto* callback = llvm::dyn_cast<llvm::Function>(value)) {
      if (!callback->isIntrinsic()) lose_variables(image_.reach(function_of(*callback)));
      return {};
    }
    const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
    return constant != nullptr ? anywhere_in(constant->operands()) : Pointees();
  }

  Pointees pointees_after(const llvm::GEPOperator& step) {
    const Range moved = offsets_of(step, layout_);
    Pointees pointees = pointees_of(step.getPointerOperand());
    for (Pointee& pointee : pointees) pointee = part_of(pointee, moved);
    return pointees;
  }

  template <class Operands>
  Pointees anywhere_in(const Operands& operands) {
    Pointees pointees;
    for (const llvm::Value* operand : operands) {
      for (const Pointee& pointee : pointees_of(operand))
        pointees.push_back(part_of(pointee, Range()));
    }
    return pointees;
  }

  Function& function_of(const llvm::Function& source) {
    return *image_.function(image_.constant(source));
  }

  Range bytes_of(llvm::Type* type) const {
    return {0, Integer{layout_.getTypeStoreSize(type).getFixedValue()} - 1};
  }

  void define(const llvm::Instruction& instruction, const Pointees& more) {
    if (more.empty() || !may_carry_pointer(*instruction.getType())) return;
    Pointees& pointees = pointees_[&instruction];
    for (const Pointee& pointee : more) {
      auto* known =
          llvm::find_if(pointees, [&](const Pointee& each) { return is_alike(each, pointee); });
      if (known != pointees.end() && known->offsets.contains(pointee.offsets)) continue;
      has_grown_ = true;
      if (known == pointees.end()) {
        pointees.push_back(pointee);
      } else {
        // A pointer that moves in a loop would widen it a step at a time.
        known->offsets = is_first_round_ ? hull(known->offsets, pointee.offsets) : Range();
      }
    }
  }

  void escape(Pointee pointee) {
    if (!pointee.is_beyond) pointee.offsets = Range();
    add_part(effects_.escaping, pointee);
  }
  void escape(const llvm::Value* value) {
    for (const Pointee& pointee : pointees_of(value)) escape(pointee);
  }
  void store(const Pointees& addresses, const Pointees& values) {
    for (const Pointee& address : addresses) {
      const auto* parameter = llvm::dyn_cast_if_present<llvm::Argument>(address.root);
      for (const Pointee& value : values) {
        if (address.is_beyond || (parameter == nullptr && !is_local(address))) {
          escape(value);
        } else {
          add_part(
              parameter != nullptr ? effects_.results[parameter->getArgNo()] : held_[address.root],
              value);
        }
      }
    }
  }
  /// Replaces each local by all that it may lead to.
  void look_through_locals(std::vector<Pointee>& pointees) {
    std::set<const llvm::Value*> seen;
    for (std::vector<Pointee> open = std::exchange(pointees, {}); !open.empty();) {
      const Pointee next = open.back();
      open.pop_back();
      if (!is_local(next)) {
        add_part(pointees, next);
      } else if (seen.insert(next.root).second) {
        for (const Pointee& held : held_[next.root])
          llvm::append_values(open, part_of(held, Range()), beyond(held, Range()));
        // Code that is not seen may have filled it.
        open.emplace_back();
      }
    }
  }
  void write(const llvm::Value* address, Range bytes) {
    for (const Pointee& pointee : pointees_of(address))
      add_part(pointee.is_beyond ? effects_.escaping : effects_.written, part_of(pointee, bytes));
  }
  Pointees read(const llvm::Value* address, Range bytes) {
    Pointees pointees = pointees_of(address);
    for (Pointee& pointee : pointees) pointee = beyond(pointee, bytes);
    return pointees;
  }
  void lose_variables(const Reach& reach) {
    for (const ObjectId variable : reach.variables) escape(Pointee{image_.source_of(variable)});
  }

  void visit(const llvm::Instruction& instruction) {
    const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
    switch (instruction.getOpcode()) {
      case llvm::Instruction::Load:
        return define(instruction, read(operand(0), bytes_of(instruction.getType())));
      case llvm::Instruction::Store:
        store(pointees_of(operand(1)), pointees_of(operand(0)));
        return write(operand(1), bytes_of(operand(0)->getType()));
      case llvm::Instruction::AtomicRMW:
      case llvm::Instruction::AtomicCmpXchg:
        escape(operand(instruction.getNumOperands() - 1));
        define(instruction, read(operand(0), bytes_of(operand(1)->getType())));
        return write(operand(0), bytes_of(operand(1)->getType()));
      case llvm::Instruction::GetElementPtr:
        // As in `(char*)0 + number`.
        if (llvm::isa<llvm::ConstantPointerNull>(operand(0))) break;
        return define(instruction, pointees_after(llvm::cast<llvm::GEPOperator>(instruction)));
      case llvm::Instruction::PHI:
      case llvm::Instruction::Select:
        for (const llvm::Value* each : instruction.operands())
          define(instruction, pointees_of(each));
        return;
      case llvm::Instruction::Sub:
        if (llvm::all_of(instruction.operands(), llvm::IsaPred<llvm::PtrToIntOperator>)) return;
        break;
      case llvm::Instruction::Call:
      case llvm::Instruction::Invoke:
      case llvm::Instruction::CallBr:
        return visit_call(llvm::cast<llvm::CallBase>(instruction));
      case llvm::Instruction::Ret:
        for (const llvm::Value* result : instruction.operands()) {
          for (const Pointee& pointee : pointees_of(result))
            add_part(effects_.results[Effects::returned], pointee);
        }
        return;
      case llvm::Instruction::LandingPad:
      case llvm::Instruction::IntToPtr:
        define(instruction, {Pointee()});
        break;
      default:
        break;
    }
    if (may_carry_pointer(*instruction.getType()))
      define(instruction, anywhere_in(instruction.operands()));
  }

  void visit_bytes(const llvm::MemIntrinsic& call) {
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(call.getLength());
    const Range bytes{0, length != nullptr ? Integer{length->getZExtValue()} - 1 : unbounded};
    if (bytes.empty()) return;
    write(call.getRawDest(), bytes);
    if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call))
      store(pointees_of(copy->getRawDest()), read(copy->getRawSource(), bytes));
  }

  void visit_call(const llvm::CallBase& call) {
    if (const auto* bytes = llvm::dyn_cast<llvm::MemIntrinsic>(&call)) return visit_bytes(*bytes);
    const auto* source = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
    Function* callee =
        source != nullptr && !source->isIntrinsic() ? &function_of(*source) : nullptr;
    if (callee != nullptr && callee->has_body && !callee->model &&
        call.arg_size() == source->arg_size()) {
      if (const Effects* effects = calls_.effects_of(*callee)) return include(*effects, call);
    }
    define(call, {Pointee()});
    if ((call.getType()->isPointerTy() && !call.returnDoesNotAlias()) || call.doesNotAccessMemory())
      define(call, anywhere_in(call.args()));
    if (call.isLifetimeStartOrEnd() || call.doesNotAccessMemory()) return;
    if (callee != nullptr && callee->model && callee->model->outputs &&
        !may_write_by_format(call)) {
      for (unsigned i = 0; i < std::min(*callee->model->outputs, call.arg_size()); ++i)
        write(call.getArgOperand(i), {0, unbounded});
      return;
    }
    if (callee != nullptr) lose_variables(image_.reach(*callee));
    if (source == nullptr && !call.isInlineAsm()) lose_variables(image_.reach(call));
    for (const llvm::Value* argument : call.args()) escape(argument);
  }

  /// A callee's pointee, in this function's terms.
  Pointees translate(const Pointee& inner, const llvm::CallBase& call) {
    const auto* parameter = llvm::dyn_cast_if_present<llvm::Argument>(inner.root);
    if (parameter == nullptr) return {inner};
    Pointees pointees = pointees_of(call.getArgOperand(parameter->getArgNo()));
    for (Pointee& pointee : pointees)
      pointee = inner.is_beyond ? beyond(pointee, inner.offsets) : part_of(pointee, inner.offsets);
    return pointees;
  }

  void include(const Effects& inner, const llvm::CallBase& call) {
    for (const Pointee& each : inner.written) {
      for (const Pointee& pointee : translate(each, call))
        add_part(pointee.is_beyond ? effects_.escaping : effects_.written, pointee);
    }
    for (const Pointee& each : inner.escaping) {
      for (const Pointee& pointee : translate(each, call)) escape(pointee);
    }
    for (const auto& [number, results] : inner.results) {
      for (const Pointee& each : results) {
        if (number == Effects::returned) {
          define(call, translate(each, call));
        } else {
          store(pointees_of(call.getArgOperand(number)), translate(each, call));
        }
      }
    }
  }

  Image& image_;
  CallSearch& calls_;
  const llvm::Function& source_;
  const llvm::DataLayout& layout_;
  llvm::DenseMap<const llvm::Value*, Pointees> pointees_;
  std::map<const llvm::Value*, std::vector<Pointee>> held_;  ///< By each local.
  Effects effects_;
  bool has_grown_ = false;
  bool is_first_round_ = true;
};

void CallSearch::merge(std::vector<Pointee>& parts, const std::vector<Pointee>& more) {
  for (Pointee part : more) {
    const auto covers = [&](const Pointee& each) {
      return is_alike(each, part) && each.offsets.contains(part.offsets);
    };
    if (std::ranges::any_of(parts, covers)) continue;
    has_grown_ = true;
    if (round_ > tuning::exact_rounds_of_recursion) part.offsets = Range();
    add_part(parts, part);
  }
}

const Effects* CallSearch::effects_of(Function& function) {
  if (function.effects) return function.effects.get();
  if (entries_.size() == tuning::max_searched_callees && !entries_.contains(&function))
    return nullptr;
  Entry& entry = entries_[&function];
  has_recursion_ |= entry.is_open;
  if (std::exchange(entry.round, round_) == round_) return &entry.effects;
  simplify(function, image_);
  entry.is_open = true;
  const Effects found = BodySearch(image_, *this, *function.source).run();
  entry.is_open = false;
  merge(entry.effects.written, found.written);
  merge(entry.effects.escaping, found.escaping);
  for (const auto& [number, results] : found.results) merge(entry.effects.results[number], results);
  return &entry.effects;
}

void CallSearch::finish(Function& root) {
  while (round_++ == 0 || (has_recursion_ && std::exchange(has_grown_, false))) effects_of(root);
  for (auto& [function, entry] : entries_)
    function->effects = std::make_unique<Effects>(std::move(entry.effects));
}

}  // namespace

bool may_store_count(std::string_view format) {
  static const llvm::Regex count("%[^%A-Za-z]*[hlLqjzt]*n");
  return count.match(format);
}

const Effects& effects_of(Image& image, Function& function) {
  if (!function.effects) CallSearch(image).finish(function);
  return *function.effects;
}

}  // namespace vramfit
