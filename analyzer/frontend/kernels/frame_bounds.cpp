#include "analyzer/frontend/kernels/frame_bounds.h"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "analyzer/frontend/kernels/live_values.h"

namespace vramfit {
namespace {

constexpr llvm::StringLiteral variable_prefix = "vramfit.local.";
/// However far nvcc unrolls, it cannot move an array of this size into registers.
constexpr Integer least_sure_variable = 4096;
/// For alignment, arguments and a return address.
constexpr Integer small_margin = 64;
/// For the values that nvcc keeps and LLVM does not, and for functions that were not linked.
constexpr Integer large_margin = 256;
/// With -G, nvcc 13.0 gave CUB's kernels up to a third more than LLVM and ptxas did.
constexpr Integer debug_factor = 2;

/// Calls `visit` with each use of `address`, or of a pointer that is computed from it.
void for_each_access(const llvm::Value& address, llvm::function_ref<void(const llvm::Use&)> visit) {
  for (const llvm::Use& use : address.uses()) {
    if (isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator>(use.getUser())) {
      for_each_access(*use.getUser(), visit);
    } else {
      visit(use);
    }
  }
}

bool has_only(const llvm::Value& address, llvm::function_ref<bool(const llvm::Use&)> is_allowed) {
  bool holds = true;
  for_each_access(address, [&](const llvm::Use& use) { holds = holds && is_allowed(use); });
  return holds;
}

bool is_plain_write(const llvm::Use& use) {
  const auto* store = dyn_cast<llvm::StoreInst>(use.getUser());
  return store && !store->isVolatile() &&
         use.getOperandNo() == llvm::StoreInst::getPointerOperandIndex();
}

bool is_plain_read(const llvm::Use& use) { return isa<llvm::LoadInst>(use.getUser()); }

unsigned calls_of_itself(const llvm::Function& function) {
  return llvm::count_if(function.users(), [&](const llvm::User* user) {
    const auto* call = dyn_cast<llvm::CallBase>(user);
    return call && call->getFunction() == &function;
  });
}

/// A kernel reads its parameters in place, and copies one that it changes or passes on.
Integer copied_parameter_bytes(const llvm::Function& function) {
  Integer bytes = 0;
  for (const llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr() ||
        (function.hasKernelCallingConv() && has_only(parameter, is_plain_read)))
      continue;
    bytes += function.getDataLayout().getTypeAllocSize(parameter.getParamByValType());
  }
  return bytes;
}

}  // namespace

FrameBounds::FrameBounds(llvm::Function& kernel, const DeviceBuild& build)
    : kernel_(kernel),
      is_optimised_(build.is_optimised),
      registers_(register_bytes(kernel, build.most_registers)),
      kernel_key_(frame_key(kernel)) {
  for (llvm::Function& function : *kernel.getParent()) {
    if (!function.isDeclaration()) outlines_[frame_key(function)] = outline_of(function);
  }
}

FrameBounds::Outline FrameBounds::outline_of(llvm::Function& function) {
  Outline outline;
  outline.calls_of_itself = calls_of_itself(function);
  llvm::DenseMap<const llvm::User*, unsigned> places;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const unsigned place = places.size();
    places[&instruction] = place;
    const auto* call = dyn_cast<llvm::CallBase>(&instruction);
    if (const llvm::Function* callee = call ? call->getCalledFunction() : nullptr)
      outline.calls.emplace(place, frame_key(*callee));
  }
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    const auto* local = dyn_cast<llvm::AllocaInst>(&instruction);
    const auto size = local ? local->getAllocationSize(function.getDataLayout()) : std::nullopt;
    if (!size || Integer{size->getFixedValue()} < least_sure_variable) continue;
    Outline::Variable variable{static_cast<unsigned>(bytes_left_.size()), places.size(), 0};
    bytes_left_.push_back(0);
    // The optimiser only adds to a name.
    instruction.setName(fmt::format("{}{}.", variable_prefix.data(), variable.id));
    for_each_access(instruction, [&](const llvm::Use& use) {
      variable.first_use = std::min(variable.first_use, places.lookup(use.getUser()));
      variable.last_use = std::max(variable.last_use, places.lookup(use.getUser()));
    });
    outline.variables.push_back(variable);
  }
  return outline;
}

FrameBounds::Frame FrameBounds::frame_of(const llvm::Function& function) {
  Frame frame{.key = frame_key(function)};
  for (const llvm::Instruction& instruction : function.getEntryBlock()) {
    const auto* local = dyn_cast<llvm::AllocaInst>(&instruction);
    const auto size = local ? local->getAllocationSize(function.getDataLayout()) : std::nullopt;
    if (!size) continue;
    const Integer bytes = size->getFixedValue();
    frame.variables += llvm::alignTo(size->getFixedValue(), 16);
    frame.largest = std::max(frame.largest, bytes);
    llvm::StringRef name = local->getName();
    unsigned id = 0;
    if (name.consume_front(variable_prefix) && !name.consumeInteger(10, id) &&
        bytes >= least_sure_variable)
      bytes_left_.at(id) = std::max(bytes_left_.at(id), bytes);
  }
  // ptxas orders the code in its own way, and does not reuse every slot.
  const Integer values = most_live_bytes(function) * (is_optimised_ ? 3 : 4) / 2 + large_margin / 2;
  frame.may_spill = values > registers_;
  // A function that is called saves the registers that it uses.
  const Integer spilled =
      &function == &kernel_ ? std::max<Integer>(values - registers_ + large_margin / 2, 0) : values;
  frame.bytes = {frame.largest,
                 frame.variables + copied_parameter_bytes(function) + spilled + small_margin};
  frame.has_lost_recursion = calls_of_itself(function) < outlines_[frame.key].calls_of_itself;
  return frame;
}

void FrameBounds::read_optimised_code() {
  const DeviceGraph::Functions reached = graph_.reached(kernel_);
  for (const llvm::Function* function : reached) {
    if (!function->isDeclaration()) frames_[function] = frame_of(*function);
  }
  has_open_stack_ = graph_.open_stack_at(kernel_) != nullptr;
  const DeviceGraph::Variables named = graph_.shared(reached);
  DeviceGraph::Variables read = named;
  read.remove_if([](const llvm::GlobalVariable* variable) {
    return !variable->isDeclaration() && has_only(*variable, is_plain_write);
  });
  shared_ = {shared_bytes(read), padded_shared_bytes(is_optimised_ ? read : named)};
}

void FrameBounds::read_report(const PtxasReport& report) {
  shared_.high = std::clamp(report.shared, shared_.low, shared_.high);
  for (auto& [function, frame] : frames_) {
    const auto found = report.frames.find(function);
    if (found == report.frames.end()) continue;
    const Integer bytes = found->second;
    const Integer spilled = std::max<Integer>(bytes - frame.variables, 0);
    frame.bytes = {std::max(frame.largest, bytes / 2),
                   bytes + spilled / 5 + (frame.may_spill ? large_margin : small_margin)};
    if (function == &kernel_)
      surely_spilled_ = std::max<Integer>(spilled - default_stack_bytes, 0) / 2;
  }
}

Integer FrameBounds::surely_held(std::uint64_t function, std::map<std::uint64_t, Integer>& known) {
  const auto [entry, is_new] = known.try_emplace(function, 0);
  const auto found = outlines_.find(function);
  if (!is_new || found == outlines_.end()) return entry->second;
  const Outline& outline = found->second;
  const auto held_at = [&](unsigned place) {
    Integer sum = 0;
    for (const Outline::Variable& each : outline.variables) {
      if (each.first_use <= place && place <= each.last_use) sum += bytes_left_[each.id];
    }
    return sum;
  };
  Integer most = 0;
  for (const Outline::Variable& each : outline.variables)
    most = std::max(most, held_at(each.first_use));
  for (const auto& [place, callee] : outline.calls)
    most = std::max(most, held_at(place) + surely_held(callee, known));
  return entry->second = most;
}

KernelSizes FrameBounds::sizes() {
  KernelSizes sizes;
  sizes.shared = shared_;
  sizes.has_open_stack = has_open_stack_;
  sizes.frame.high = graph_.deepest(
      kernel_, [&](const llvm::Function& each) { return frames_[&each].bytes.high; });
  if (!is_optimised_) sizes.frame.high *= debug_factor;
  std::map<std::uint64_t, Integer> known;
  sizes.frame.low = std::min(surely_held(kernel_key_, known) + surely_spilled_, sizes.frame.high);
  if (!has_open_stack_) return sizes;
  // Past a recursion, ptxas tells the driver of the kernel's own frame alone.
  sizes.frame.low = std::min(sizes.frame.low, frames_[&kernel_].bytes.low);
  for (const auto& [function, frame] : frames_) {
    const Range bytes{frame.has_lost_recursion ? 0 : frame.bytes.low, frame.bytes.high};
    Range& of_all_copies = sizes.frames.try_emplace(frame.key, bytes).first->second;
    of_all_copies = hull(of_all_copies, bytes);
  }
  return sizes;
}

}  // namespace vramfit
