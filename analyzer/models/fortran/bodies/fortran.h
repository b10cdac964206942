#pragma once

#include "analyzer/models/bodies/intrinsics.h"

// The layouts that Flang 22 gives descriptors and derived types.
namespace fortran {

struct DerivedType;

struct Dimension {
  long lower;
  long extent;
  long stride;  ///< In bytes.
};

enum Attribute : unsigned char { Other, Pointer, Allocatable };
enum Memory : int { Host, Pinned, Device, Managed };
enum TypeCode : signed char { Unnamed = -1, Integer1 = 7, Character = 40, Record = 42 };

/// Its dimensions follow it, and then the address of its derived type, if it has room for one.
struct Descriptor {
  char* data;
  long element_bytes;
  int version;
  unsigned char rank;
  TypeCode code;
  Attribute attribute;
  unsigned char extra;  ///< Bit 0 says that the room is there. The next three are a `Memory`.

  Dimension* dimensions() const {
    return reinterpret_cast<Dimension*>(const_cast<Descriptor*>(this) + 1);
  }
  bool has_type() const { return (extra & 1) != 0; }
  const DerivedType*& type_slot() const {
    return *reinterpret_cast<const DerivedType**>(dimensions() + rank);
  }
  const DerivedType* type() const { return has_type() ? type_slot() : nullptr; }
  Memory memory() const { return static_cast<Memory>(extra >> 1); }
  void set_memory(Memory memory) { extra = (extra & 1) | memory << 1; }
  long elements() const {
    long count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= dimensions()[axis].extent;
    return count;
  }
};

/// A descriptor with room for `rank` dimensions and for a derived type.
template <class Element, int rank>
struct Table {
  Descriptor head;
  long rest[3 * rank + 2];

  Element* begin() const { return reinterpret_cast<Element*>(head.data); }
  Element* end() const { return head.data == nullptr ? nullptr : begin() + head.elements(); }
};
using AnyDescriptor = Table<char, 15>;

struct Parameter {
  long genre;
  long value;
};

struct Component {
  enum Genre : unsigned char {
    Data = 1,
    Pointer,
    Allocatable,
    DevicePointer = 5,
    DeviceAllocatable
  };
  enum Category : unsigned char { Integer, Complex = 3, Character, Derived = 6 };

  Descriptor name;
  Genre genre;
  Category category;
  unsigned char kind;
  unsigned char rank;
  long offset;
  Parameter length;
  Table<const DerivedType, 0> derived;
  Table<Parameter, 1> lengths;
  Table<Parameter, 2> bounds;
  const char* initial;

  bool is_allocatable() const { return genre == Allocatable || genre == DeviceAllocatable; }
  long element_bytes() const;
  /// Of a component that is neither allocatable nor a pointer.
  long elements() const {
    long count = 1;
    for (int axis = 0; axis < rank; ++axis)
      count *= bounds.begin()[2 * axis + 1].value - bounds.begin()[2 * axis].value + 1;
    return count;
  }
};

struct ProcedurePointer {
  Descriptor name;
  long offset;
  void* initial;
};

struct SpecialBinding {
  enum Which : unsigned char {
    ScalarAssignment = 1,
    ElementalAssignment,
    ElementalFinal = 7,
    AnyRankFinal,
    ScalarFinal,  ///< Plus the rank.
  };
  Which which;
  unsigned char takes_descriptors;  ///< A bit for each argument.
  bool is_type_bound;
  void* procedure;
};

struct DerivedType {
  Table<char, 1> bindings;
  Descriptor name;
  long bytes;
  Table<char, 0> uninstantiated;
  long parameters[12];
  Table<const Component, 1> components;
  Table<const ProcedurePointer, 1> procedure_pointers;
  Table<const SpecialBinding, 1> specials;
  int special_set;
  bool has_parent;
  bool needs_no_initialization;
  bool needs_no_destruction;
  bool needs_no_finalization;
  bool has_no_defined_assignment;
};

inline long Component::element_bytes() const {
  if (category == Derived) return derived.begin() != nullptr ? derived.begin()->bytes : 0;
  if (category == Character) return kind * length.value;
  return (kind == 3 ? 2 : kind == 10 ? 16 : kind) * (category == Complex ? 2 : 1);
}

}  // namespace fortran

extern "C" {

// ../fortran_memory.cpp has their models.
char* __vramfit_fortran_take(long bytes, fortran::Memory memory);
void __vramfit_fortran_give_back(char* block, fortran::Memory memory);
/// Assigns element by element, as bytes. `from` may be a scalar.
void __vramfit_fortran_copy(const fortran::Descriptor* to, const fortran::Descriptor* from);
bool __vramfit_fortran_overlap(const char* left, const char* right);
fortran::Memory __vramfit_fortran_memory_of(const char* address);

int _FortranAMoveAlloc(fortran::Descriptor* to, fortran::Descriptor* from,
                       const fortran::DerivedType* declared);
}
