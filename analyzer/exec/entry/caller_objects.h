#pragma once

// What a library's caller passes is made when it is first touched, from the shape of its type. Each
// integer is an input that is named by its access path, and each pointer leads to an object of its
// own or is null.
//
//   void make(const Plan& plan) { cudaMalloc(&p, 4 * plan.shape->extent[0]); }
//
// asks for `4*plan.shape.extent[0]` bytes. The objects are globals that the program has no name
// for, so all paths agree on what each held at first.

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <map>

#include "analyzer/exec/memory/object.h"
#include "analyzer/exec/memory/values.h"
#include "analyzer/exec/trial.h"

namespace vramfit {

class Machine;

/// `members`, continued into a member of the struct `type`.
std::string with_member(const std::string& members, const std::string& type, const Shape& shape,
                        const Shape::Member& member);

class CallerObjects final : public ForeignObjects {
 public:
  /// Where a value lies among the caller's.
  struct Place {
    origins::Caller origin{};
    std::string path{};  ///< Its name in formulas.
    HeldAt holder{};
    Location where{};
    unsigned depth = 0;
    /// The caller cannot choose it freely, so its numbers are unknown ones and not inputs.
    bool is_state = false;
    std::optional<Integer> initial{};
  };

  explicit CallerObjects(Machine& machine) : machine_(machine) {}

  /// Writes any value of `type`.
  void fill(Object& object, const Place& place, const std::string& type);
  Value number(const Place& place, const Shape& shape);
  Value unknown(const Place& place);
  /// To one object of `type`.
  Value reference(const Place& place, const std::string& type);
  /// An object that a constructor is to build. Like the caller's others, it never escapes by a
  /// call.
  void adopt(ObjectId id) { adopted_.push_back(id); }
  [[nodiscard]] bool is_adopted(ObjectId id) const { return llvm::is_contained(adopted_, id); }

  /// What the caller's tensors take of the GPU, where their shapes are known.
  std::vector<Expr> tensor_bytes();

  /// What the object holds until a path writes it.
  Object make(ObjectId id);
  /// Null unless `value` is a pointer or a handle of the caller's.
  [[nodiscard]] const Place* place_of(Value value) const;

  [[nodiscard]] bool owns(ObjectId id) const override { return objects_.contains(id); }
  [[nodiscard]] bool is_untouched(ObjectId id) const override;
  Expr exists(ObjectId id) override;
  CauseId cause_of(ObjectId id) override;

 private:
  struct Foreign {
    Place place;
    std::string type;
    bool is_array = false;
    bool may_be_null = false;
    Expr bytes = object_limit;
    const Shape* table_of = nullptr;  ///< Set where it is that class's table of virtual functions.
    bool is_touched = false;
    std::optional<Expr> exists{};
    CauseId cause = 0;
  };

  Value add(Foreign foreign);
  Expr symbol(Place place, Range range, bool is_choice);
  void write(Object& object, std::uint64_t offset, const Place& place, const std::string& type);
  void write_members(Object& object, std::uint64_t offset, const Place& place,
                     const std::string& type, const Shape& shape);
  void write_vector(Object& object, std::uint64_t offset, const Place& place, const Shape& shape);
  void write_table(Object& object, std::uint64_t offset, const Shape& shape);
  Object make_table(const Foreign& table);
  Object make_polymorphic(ObjectId id, const Foreign& foreign);
  // caller_tensors.cpp.
  void write_tensor(Object& object, const Place& place, const Shape& shape);
  Expr facet(Place place, origins::Caller::Facet facet, const std::string& name, Range range);
  Expr extent(const Place& tensor, const TensorSpec::Extent& extent);

  Machine& machine_;
  std::map<ObjectId, Foreign> objects_;
  std::vector<ObjectId> adopted_;
  std::map<std::string, Value> numbers_;
  std::map<std::string, Expr> facets_;
  std::vector<std::pair<Expr, Place>> handles_;
  unsigned room_ = 0;  ///< For further numbers and pointers in the object that is being written.
};

}  // namespace vramfit
