#include "analyzer/exec/memory/recorder.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <utility>

namespace vramfit {
namespace {

// Clears the top bit, since the highest keys are reserved in a DenseMap.
template <class... Parts>
std::uint64_t key_of(const Parts&... parts) {
  return static_cast<std::uint64_t>(llvm::hash_combine(parts...)) >> 1U;
}

int gravity(Cause::Kind kind) {
  switch (kind) {
    case Cause::Kind::None:
      return 0;
    case Cause::Kind::Approximation:
      return 1;
    case Cause::Kind::Uninitialized:
      return 2;
    case Cause::Kind::Loop:
      return 3;
    case Cause::Kind::Argument:
      return 4;
    default:
      return 5;
  }
}

}  // namespace

void Ledger::enter_call() {
  contexts_.push_back(contexts_.back() * 0x9E3779B97F4A7C15ULL +
                      reinterpret_cast<std::uintptr_t>(here));
  calls_.push_back(here);
}

void Ledger::leave_call() {
  here = calls_.back();
  calls_.pop_back();
  contexts_.pop_back();
}

std::uint64_t Ledger::context() const { return key_of(contexts_.back(), here); }

SiteId Ledger::site(const CallShape& shape) {
  const std::uint64_t key = key_of(context(), shape.receiver.value_or(~0U), shape.sizes.size());
  const auto [entry, is_new] = sites_.try_emplace(key, footprint.sites.size());
  if (is_new) {
    std::vector<const llvm::Instruction*> stack = calls_;
    stack.push_back(here);
    std::erase(stack, nullptr);
    steps += 20 * stack.size();
    footprint.sites.push_back(stack.empty() ? Site{} : program_.describe(stack, shape));
  }
  return entry->second;
}

CauseId Ledger::cause(Cause::Kind kind, std::string_view what) {
  return find_cause(key_of(context(), kind, llvm::StringRef(what)), kind, what);
}

CauseId Ledger::cause_once(Cause::Kind kind, std::string_view what) {
  return find_cause(key_of(kind, llvm::StringRef(what)), kind, what);
}

CauseId Ledger::find_cause(std::uint64_t key, Cause::Kind kind, std::string_view what) {
  const auto [entry, is_new] = causes_.try_emplace(key, footprint.causes.size());
  if (is_new) footprint.causes.push_back({kind, site(), std::string(what)});
  return entry->second;
}

CauseId Ledger::cause_at(Cause::Kind kind, std::string what, const Location& where) {
  footprint.causes.push_back({kind, static_cast<SiteId>(footprint.sites.size()), std::move(what)});
  footprint.sites.emplace_back().where = where;
  return footprint.causes.size() - 1;
}

CauseId Ledger::graver(CauseId one, CauseId other) const {
  return gravity(kind_of(other)) > gravity(kind_of(one)) ? other : one;
}

CauseId Ledger::cause_of(const Expr& expr) const {
  CauseId cause = expr.op() == Op::Symbol ? expr.symbol().cause : 0;
  for (const Expr& operand : expr.operands()) cause = graver(cause, cause_of(operand));
  return cause;
}

Expr Ledger::symbol(CauseId cause, Range range, Symbol::Kind kind) {
  if (range.single() && kind == Symbol::Kind::Unknown) return range.low;
  return {Symbol{kind, symbols_++, cause}, range};
}

Expr Ledger::input(std::string name, std::string origin, SiteId site, CauseId cause, Range range) {
  const std::string stem = name;
  for (int copy = 2; std::ranges::count(footprint.inputs, name, &Input::name) != 0; ++copy) {
    name = stem + "_" + std::to_string(copy);
  }
  footprint.inputs.push_back({std::move(name), std::move(origin), site});
  const auto id = static_cast<std::uint32_t>(footprint.inputs.size() - 1);
  return {Symbol{Symbol::Kind::Input, id, cause}, range};
}

}  // namespace vramfit
