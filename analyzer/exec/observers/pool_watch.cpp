#include "analyzer/exec/observers/pool_watch.h"

#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/exec/observers/use_watch.h"

namespace vramfit {
namespace {

constexpr std::size_t most_blocks = 20'000;
constexpr std::size_t most_live_blocks = 2'000;

/// The first of 64 bits that is no pointer, as a `size_t` before an alignment is.
std::optional<Expr> size_among(const llvm::CallBase& call, std::span<const Value> arguments) {
  for (const auto& [operand, value] : llvm::zip(call.args(), arguments)) {
    if (!operand->getType()->isIntegerTy(64)) continue;
    if (value.is_known()) return Expr(value.bits());
    if (value.is(Value::Kind::Formula)) return without_wraps(value.expr());
  }
  return std::nullopt;
}

bool is_same_place(Value left, Value right) {
  return left.has_object() && left.object() == right.object() &&
         Values::offset_of(left) == Values::offset_of(right);
}

}  // namespace

void PoolWatch::note_store(Value address) {
  if (!address.has_object() ||
      (stores_ > 0 && !frames_.empty() && stores_ > frames_.back().earlier_stores &&
       changed_[(stores_ - 1) % kept_stores] == address.object()))
    return;
  changed_[stores_++ % kept_stores] = address.object();
}

llvm::SmallVector<ObjectId> PoolWatch::changed_since(const Frame& frame) const {
  llvm::SmallVector<ObjectId> lasting;
  for (std::uint64_t back = std::min(stores_ - frame.earlier_stores, kept_stores); back > 0;
       --back) {
    const ObjectId id = changed_[(stores_ - back) % kept_stores];
    if (region_of(id) != Region::Stack || index_of(id) < objects_.stack_top) lasting.push_back(id);
  }
  return lasting;
}

bool PoolWatch::try_take(const Frame& frame, const llvm::Instruction& call,
                         std::span<const Value> arguments, Value result) {
  const auto own = result.has_object() ? objects_.allocation_of.find(result.object())
                                       : objects_.allocation_of.end();
  if (own == objects_.allocation_of.end()) {
    if (const auto taker = takers_.find(&call); taker != takers_.end() && !result.is_null())
      lost_.insert(taker->second);
    return false;
  }
  const auto* site = llvm::dyn_cast<llvm::CallBase>(&call);
  const std::optional<Expr> bytes = site != nullptr ? size_among(*site, arguments) : std::nullopt;
  const auto points_there = [&](Value each) {
    return each.has_object() && each.object() == result.object();
  };
  // One that only hands on what an inner call took is a wrapper.
  if (!bytes || blocks_.size() > frame.earlier_blocks ||
      std::ranges::any_of(arguments, points_there))
    return false;
  const AllocationId id = own->second;
  const llvm::SmallVector<ObjectId> changed = changed_since(frame);
  if (changed.empty()) return false;
  const auto is_taken = [&](const auto& each) { return is_same_place(each.first, result); };
  if (blocks_.size() == most_blocks || live_.size() == most_live_blocks ||
      Values::offset_of(result).mentions(Symbol::Kind::Iteration) ||
      std::ranges::any_of(live_, is_taken)) {
    lost_.insert(id);
    return false;
  }
  for (const ObjectId object : changed) books_.insert({id, object});
  takers_[&call] = id;
  const llvm::SaveAndRestore here(recorder_.here, &call);
  live_.emplace_back(result, blocks_.size());
  blocks_.push_back({id, recorder_.quiet_site({{}, {0}}), *bytes, clock_.tick()});
  return true;
}

bool PoolWatch::try_return(const Frame& frame, std::span<const Value> arguments) {
  if (stores_ == frame.earlier_stores) return false;
  for (const Value pointer : arguments) {
    if (!pointer.has_object() || !objects_.allocation_of.contains(pointer.object())) continue;
    const auto live = std::ranges::find_if(
        live_, [&](const auto& each) { return is_same_place(each.first, pointer); });
    if (live == live_.end()) continue;
    PoolBlock& block = blocks_[live->second];
    const auto is_book = [&](ObjectId id) { return books_.contains({block.allocation, id}); };
    if (llvm::none_of(changed_since(frame), is_book)) continue;
    block.returned = clock_.tick();
    pools_.insert(block.allocation);
    live_.erase(live);
    return true;
  }
  return false;
}

void PoolWatch::leave_call(const llvm::Instruction& call, std::span<const Value> arguments,
                           Value result) {
  const Frame frame = frames_.back();
  frames_.pop_back();
  // A caller that has the pool change its books has not done so itself.
  if (try_take(frame, call, arguments, result) || try_return(frame, arguments))
    stores_ = frame.earlier_stores;
}

std::vector<PoolBlock> PoolWatch::finish() {
  std::erase_if(blocks_, [&](const PoolBlock& each) {
    return !pools_.contains(each.allocation) || lost_.contains(each.allocation);
  });
  return std::move(blocks_);
}

}  // namespace vramfit
