#pragma once

#include <llvm/ADT/SmallVector.h>

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "analyzer/exec/memory/choice.h"
#include "analyzer/exec/memory/object_id.h"
#include "analyzer/exec/memory/recorder.h"
#include "analyzer/exec/memory/value.h"
#include "analyzer/expr/facts.h"

namespace vramfit {

struct Part {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  Value value;
};
using Parts = llvm::SmallVector<Part, 4>;

/// Its parts are in order, leave no hole and are not bundles.
struct Bundle {
  Parts parts;
};

inline std::int64_t sign_extend(std::uint64_t value, unsigned bits) {
  return bits >= 64 ? static_cast<std::int64_t>(value)
                    : static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

inline bool is_integer(Value value) { return value.is_known() || value.is(Value::Kind::Formula); }
/// The arm of a choice on `condition`; any other value as it is.
Value arm_under(Value value, const Expr& condition, bool holds);
/// Whether `value` may hold the address of an object.
bool holds_pointer(Value value);
/// Whether both are certain to be the same value.
bool same(Value left, Value right);

/// Calls `visit` with each object that `value` itself may point into.
template <class Visit>
void for_each_target(Value value, const Visit& visit) {
  if (value.is(Value::Kind::Choice)) {
    for_each_target(value.choice().if_true, visit);
    for_each_target(value.choice().if_false, visit);
  } else if (value.is(Value::Kind::Bundle)) {
    for (const Part& part : value.bundle().parts) for_each_target(part.value, visit);
  } else if (value.has_object()) {
    visit(value.object());
  }
}

/// The objects of a library's caller, which are made when they are first touched.
class ForeignObjects {
 public:
  [[nodiscard]] virtual bool owns(ObjectId id) const = 0;
  /// It is one of them, and no path has looked into it.
  [[nodiscard]] virtual bool is_untouched(ObjectId id) const = 0;
  /// The condition under which the caller's pointer to it is not null.
  virtual Expr exists(ObjectId id) = 0;
  virtual CauseId cause_of(ObjectId id) = 0;

 protected:
  ~ForeignObjects() = default;
};

/// Makes and owns the values of one execution, and records the objects that escape.
/// An object escapes when a pointer to it turns into an unknown value.
class Values {
 public:
  explicit Values(Recorder& recorder) : recorder_(recorder) {}
  [[nodiscard]] Recorder& recorder() const { return recorder_; }

  ForeignObjects* foreign = nullptr;  ///< Null in a whole program.
  [[nodiscard]] bool is_foreign(Value pointer) const {
    return foreign != nullptr && pointer.has_object() && foreign->owns(pointer.object());
  }

  Value integer(const Expr& expr, unsigned bits);
  Value real(const Expr& expr);
  /// A concrete number of more than 64 bits.
  Value wide(std::uint64_t low, std::uint64_t high, unsigned bits);
  Value pointer(ObjectId object, const Expr& offset);
  /// What `value` is as a machine integer.
  Expr to_expr(Value value, unsigned bits, bool is_signed, const Facts& facts);
  /// Equal to `value` in its low `bits`, and no more is promised: enough for `+`, `-` and `*`.
  Expr low_bits_of(Value value, unsigned bits);
  static Expr offset_of(Value pointer) {
    return pointer.is(Value::Kind::Pointer) ? Expr(pointer.offset()) : pointer.expr();
  }
  CauseId cause_of(Value value);

  Value choose(const Expr& condition, Value if_true, Value if_false, unsigned bytes);
  /// Takes the choices at the top of `value` that the facts decide.
  static Value resolve(Value value, const Facts& facts);
  /// `bytes` bytes from `offset` of a value that is `whole_bytes` long.
  Value slice(Value value, unsigned whole_bytes, unsigned offset, unsigned bytes);
  /// Puts together parts that are in order and leave no hole.
  Value assemble(const Parts& parts);
  Value replace_part(Value value, unsigned whole_bytes, const Part& part);

  /// The unknown value that stands for any result computed from `sources`.
  Value havoc(std::initializer_list<Value> sources, CauseId otherwise = 0);
  /// Lets every object that `value` points to escape.
  void escape(Value value);
  [[nodiscard]] bool has_escaped(ObjectId id) const {
    const std::vector<bool>& flags = escaped_.of(id);
    return index_of(id) < flags.size() && flags[index_of(id)];
  }
  /// For an id that names a new object.
  void forget_escape(ObjectId id) {
    if (has_escaped(id)) escaped_.of(id)[index_of(id)] = false;
    if (!overheard_.empty()) overheard_.erase(id);
  }
  /// A pointer that is stored in the object from now on escapes, though the object does not.
  void overhear(ObjectId id) { overheard_.insert(id); }
  [[nodiscard]] bool lets_escape(ObjectId id) const {
    return has_escaped(id) || (!overheard_.empty() && overheard_.contains(id));
  }
  /// In the order of their escape. It only grows.
  [[nodiscard]] const std::vector<ObjectId>& escapes() const { return escapes_; }

  /// Pointers to this object stand for null, where it matters which null a value is.
  void add_null_object(ObjectId id) { null_objects_.try_emplace(id, false); }
  [[nodiscard]] bool is_null_object(ObjectId id) const { return null_objects_.contains(id); }
  [[nodiscard]] bool was_compared(ObjectId null_object) const {
    return null_objects_.at(null_object);
  }
  /// `value` as a comparison sees it.
  Value compared(Value value) {
    if (!value.has_object() || !is_null_object(value.object())) return value;
    null_objects_[value.object()] = true;
    return integer(offset_of(value), 64);
  }

 private:
  Value keep(Value::Kind kind, std::uint32_t tag, const Expr& expr);
  Expr widened(const Expr& expr, unsigned bits);
  Value choose_parts(const Expr& condition, Value if_true, Value if_false, unsigned bytes);

  Recorder& recorder_;
  std::deque<Expr> exprs_;
  std::deque<Choice> choices_;
  std::deque<Bundle> bundles_;
  /// Loops compute the same few again and again, and each new one takes room.
  std::map<std::array<std::uint64_t, 3>, Value> wide_numbers_;
  ByRegion<std::vector<bool>> escaped_;
  std::vector<ObjectId> escapes_;
  std::set<ObjectId> overheard_;
  std::map<ObjectId, bool> null_objects_;
};

}  // namespace vramfit
