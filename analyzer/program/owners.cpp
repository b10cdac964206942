#include "analyzer/program/owners.h"

#include <ranges>

namespace vramfit::notes {
namespace {

/// A longer name says no more, and recursion would make one without end.
constexpr std::size_t longest_owner = 64;

Keeper keeper_in_caller(const Keeper& inner, const Call& call, bool is_direct) {
  // A library called the constructor, as `std::make_unique` and `emplace_back` do.
  if (!is_direct) {
    if (inner.exit != Exit::This) return {};
    return keeper_of(call.object.keeper.name.empty() ? call.result : call.object);
  }
  if (inner.exit == Exit::Returned) return keeper_of(call.result);
  if (inner.exit == Exit::This) return keeper_of(call.object);
  const std::size_t index = inner.parameter + call.first_parameter;
  return index < call.arguments.size() ? keeper_of(call.arguments[index].target) : Keeper();
}

}  // namespace

Keeper keeper_of(const Receiver& receiver) {
  const Keeper& keeper = receiver.keeper;
  if (!keeper.name.empty() || keeper.exit != Exit::None || !receiver.name.empty()) return keeper;
  return {.exit = receiver.exit, .parameter = receiver.parameter};
}

Keeper member_of(Keeper whole, std::string_view step, bool is_pointer) {
  if (step.empty()) return whole;
  step.remove_prefix(step.starts_with("->") ? 2 : step.starts_with('.') ? 1 : 0);
  for (std::string* text : {&whole.name, &whole.member}) {
    if (!text->empty() && !step.starts_with('[')) *text += whole.is_pointer ? "->" : ".";
    *text += step;
  }
  whole.is_pointer = is_pointer;
  return whole;
}

std::string owner_name(Keeper keeper, std::span<const llvm::Instruction* const> calls) {
  std::string name = keeper.name;
  bool is_direct = true;
  for (const llvm::Instruction* instruction : calls | std::views::reverse) {
    if (keeper.exit == Exit::None) break;
    const std::optional<Call> call = instruction ? call_at(*instruction) : std::nullopt;
    if (!call) {
      is_direct = false;
      continue;
    }
    const Keeper outer = keeper_in_caller(keeper, *call, std::exchange(is_direct, true));
    keeper = member_of(outer, keeper.member, keeper.is_pointer);
    if (keeper.name.size() > longest_owner) break;
    if (!outer.name.empty()) name = keeper.name;
  }
  return name;
}

}  // namespace vramfit::notes
