#include "analyzer/exec/entry/holders.h"

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/support/lists.h"

namespace vramfit {
namespace {

class HolderSearch {
 public:
  HolderSearch(Machine& machine, const State& state, std::vector<HeldAt>& found)
      : machine_(machine), state_(state), found_(found) {}

  void enter(Value pointer, const std::string& type, const HeldAt& place) {
    if (pointer.is(Value::Kind::Choice)) {
      enter(pointer.choice().if_true, type, place);
      enter(pointer.choice().if_false, type, place);
    } else if (pointer.is(Value::Kind::Pointer) && pointer.offset() >= 0 &&
               !machine_.objects.allocation_of.contains(pointer.object())) {
      const Object* object = state_.memory.find_touched(pointer.object());
      if (object != nullptr && entered_.insert(pointer.object()).second)
        walk(*object, pointer.offset(), type, place);
    }
    rest_.emplace_back(pointer, place);
  }

  void finish() {
    // The shortest way to an allocation is its owner's, and one that leads straight there first of
    // all.
    sort_stably(rest_, std::less(), [this](const std::pair<Value, HeldAt>& each) {
      bool is_direct = false;
      for_each_target(each.first, [&](ObjectId id) {
        is_direct |= machine_.objects.allocation_of.contains(id);
      });
      return std::pair(!is_direct,
                       std::ranges::count(each.second.members, '/') * (is_direct ? 1 : -1));
    });
    for (auto& [pointer, place] : rest_) add(pointer, place, /*is_direct=*/true);
    for (auto& [pointer, place] : rest_) add(pointer, place, /*is_direct=*/false);
  }

 private:
  void add(Value pointer, HeldAt place, bool is_direct) {
    const auto note = [&](ObjectId id) {
      const auto own = machine_.objects.allocation_of.find(id);
      if (own == machine_.objects.allocation_of.end() ||
          std::ranges::count(found_, own->second, &HeldAt::allocation) != 0)
        return;
      place.allocation = own->second;
      found_.push_back(place);
    };
    if (is_direct) return for_each_target(pointer, note);
    state_.memory.for_each_reachable({pointer}, note);
  }

  void walk(const Object& object, std::uint64_t offset, const std::string& type, HeldAt place) {
    const Program& program = machine_.image.program();
    const Shape& shape = program.shape(type);
    llvm::SmallVector<Value> pointers;
    object.for_each_pointer({offset, offset + shape.bytes}, machine_.values,
                            [&](Value each) { pointers.push_back(each); });
    if (pointers.empty()) return;
    const std::size_t first = rest_.size();
    place.has_owner |= shape.kind == Shape::Kind::Vector;
    for (const Shape::Member& member : shape.members) {
      HeldAt own = place;
      own.members = with_member(place.members, type, shape, member);
      own.member = &member;
      own.has_owner |= !shape.is_users && member.name.empty();
      walk(object, offset + member.offset, member.type, own);
    }
    if (shape.kind == Shape::Kind::Array) {
      const std::uint64_t stride = program.shape(shape.element).bytes;
      for (std::uint64_t i = 0; i < std::min(shape.count, tuning::named_array_elements); ++i)
        walk(object, offset + i * stride, shape.element, place);
    }
    // What a record has beside its members is the inside of a library's container.
    place.has_owner |= shape.kind == Shape::Kind::Record;
    for (const auto& [named, where] : std::span(rest_).subspan(first)) llvm::erase(pointers, named);
    for (const Value pointer : pointers)
      enter(pointer, shape.kind == Shape::Kind::Array ? "" : shape.element, place);
  }

  Machine& machine_;
  const State& state_;
  std::vector<HeldAt>& found_;
  llvm::DenseSet<ObjectId> entered_;
  std::vector<std::pair<Value, HeldAt>> rest_;
};

}  // namespace

llvm::DenseMap<ObjectId, Expr> reach_conditions(const State& state, std::span<const Value> roots,
                                                Values& values) {
  llvm::DenseMap<ObjectId, Expr> conditions;
  llvm::DenseMap<ObjectId, unsigned> visits;
  std::vector<std::pair<Value, Expr>> open;
  open.reserve(roots.size());
  for (const Value root : roots) open.emplace_back(root, 1);
  while (!open.empty()) {
    const auto [value, when] = std::move(open.back());
    open.pop_back();
    if (value.is(Value::Kind::Choice)) {
      const Choice& choice = value.choice();
      open.emplace_back(choice.if_true, both(when, choice.condition));
      open.emplace_back(choice.if_false, both(when, negate(choice.condition)));
    } else if (value.is(Value::Kind::Bundle)) {
      for (const Part& part : value.bundle().parts) open.emplace_back(part.value, when);
    } else if (value.has_object()) {
      Expr& known = conditions[value.object()];
      Expr wider = either(known, when);
      if (wider == known) continue;
      if (++visits[value.object()] > tuning::max_choice_leaves ||
          wider.weight() > tuning::max_condition_weight)
        wider = 1;
      known = wider;
      if (const Object* object = state.memory.find_touched(value.object()))
        object->for_each_pointer(whole_object, values,
                                 [&](Value inner) { open.emplace_back(inner, wider); });
    }
  }
  return conditions;
}

void find_holders(Machine& machine, const State& state, Value pointer, const std::string& type,
                  const HeldAt& start, std::vector<HeldAt>& found) {
  HolderSearch search(machine, state, found);
  search.enter(pointer, type, start);
  search.finish();
}

}  // namespace vramfit
