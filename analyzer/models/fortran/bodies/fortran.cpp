// The part of Flang's runtime that allocates, assigns and finalises, and what
// analyzer/frontend/fortran calls in place of the operations of CUDA Fortran.

#include "analyzer/models/fortran/bodies/fortran.h"

namespace fortran {
namespace {

constexpr int descriptor_version = 20240719;
constexpr int not_allocated = 11;
constexpr int already_allocated = 12;

enum AssignmentFlag { KeepsLength = 1, TakesType = 2, Finalizes = 4 };

void assign(Descriptor& to, const Descriptor& from, int flags);
void destroy(const Descriptor& variable, bool finalizes);

void establish(Descriptor& head, TypeCode code, long bytes, int rank, Attribute attribute,
               const DerivedType* type) {
  head = {nullptr, bytes,     descriptor_version, static_cast<unsigned char>(rank),
          code,    attribute, code == Record};
  for (int axis = 0; axis < rank; ++axis) head.dimensions()[axis] = {1, 0, 0};
  if (head.has_type()) head.type_slot() = type;
}

/// Describes `count` records side by side, or one where `rank` is 0.
const Descriptor& records(AnyDescriptor& room, const DerivedType& type, char* data, int rank = 0,
                          long count = 1) {
  establish(room.head, Record, type.bytes, rank > 0, Other, &type);
  room.head.data = data;
  if (rank > 0) room.head.dimensions()[0] = {1, count, type.bytes};
  return room.head;
}

const Descriptor& records(AnyDescriptor& room, const Component& component, char* record) {
  return records(room, *component.derived.begin(), record + component.offset, component.rank,
                 component.elements());
}

char* element(const Descriptor& array, long index) {
  char* address = array.data;
  for (int axis = 0; axis < array.rank; ++axis) {
    const Dimension& dimension = array.dimensions()[axis];
    const bool is_last = axis + 1 == array.rank;
    address += (is_last ? index : index % dimension.extent) * dimension.stride;
    if (!is_last) index /= dimension.extent;
  }
  return address;
}

Descriptor& descriptor_in(char* record, const Component& component) {
  return *reinterpret_cast<Descriptor*>(record + component.offset);
}

void take_type(Descriptor& to, const Descriptor& from) {
  to.element_bytes = from.element_bytes;
  to.code = from.code;
  if (to.has_type()) to.type_slot() = from.type();
}

/// All but the attribute.
void point_at(Descriptor& to, const Descriptor& from) {
  to.data = from.data;
  to.rank = from.rank;
  for (int axis = 0; axis < from.rank; ++axis) to.dimensions()[axis] = from.dimensions()[axis];
  take_type(to, from);
}

void initialize(const Descriptor& variable);

void initialize_component(char* record, const Component& component) {
  const DerivedType* type =
      component.category == Component::Derived ? component.derived.begin() : nullptr;
  AnyDescriptor room;
  if (component.genre != Component::Data) {
    Descriptor& head = descriptor_in(record, component);
    const TypeCode code = component.category == Component::Derived     ? Record
                          : component.category == Component::Character ? Character
                          : component.category == Component::Integer
                              ? TypeCode(Integer1 + (component.kind == 8 ? 3 : component.kind / 2))
                              : Unnamed;
    establish(head, code, component.element_bytes(), component.rank,
              component.is_allocatable() ? Allocatable : Pointer, type);
    if (component.genre >= Component::DevicePointer) head.set_memory(Device);
    if (component.initial != nullptr && !component.is_allocatable())
      point_at(head, *reinterpret_cast<const Descriptor*>(component.initial));
  } else if (component.initial != nullptr) {
    __builtin_memcpy(record + component.offset, component.initial,
                     component.elements() * component.element_bytes());
  } else if (type != nullptr) {
    initialize(records(room, component, record));
  }
}

void initialize(const Descriptor& variable) {
  const DerivedType* type = variable.type();
  if (type == nullptr || type->needs_no_initialization) return;
  for (long index = 0, count = variable.elements(); index < count; ++index) {
    char* record = element(variable, index);
    for (const Component& component : type->components) initialize_component(record, component);
    for (const ProcedurePointer& pointer : type->procedure_pointers)
      *reinterpret_cast<void**>(record + pointer.offset) = pointer.initial;
  }
}

const SpecialBinding* special(const DerivedType& type, int which) {
  for (const SpecialBinding& binding : type.specials) {
    if (binding.which == which) return &binding;
  }
  return nullptr;
}

const void* argument(const SpecialBinding& binding, int position, const Descriptor& variable) {
  return (binding.takes_descriptors >> position & 1) != 0 ? static_cast<const void*>(&variable)
                                                          : variable.data;
}

void run_final(const Descriptor& variable, const DerivedType& type) {
  using Final = void (*)(const void*);
  const SpecialBinding* whole = special(type, SpecialBinding::ScalarFinal + variable.rank);
  if (whole == nullptr) whole = special(type, SpecialBinding::AnyRankFinal);
  if (whole != nullptr)
    return reinterpret_cast<Final>(whole->procedure)(argument(*whole, 0, variable));
  const SpecialBinding* each = special(type, SpecialBinding::ElementalFinal);
  AnyDescriptor room;
  for (long index = 0; each != nullptr && index < variable.elements(); ++index) {
    reinterpret_cast<Final>(each->procedure)(
        argument(*each, 0, records(room, type, element(variable, index))));
  }
}

void finalize(const Descriptor& variable) {
  const DerivedType* type = variable.type();
  if (type == nullptr || type->needs_no_finalization || variable.data == nullptr) return;
  run_final(variable, *type);
  AnyDescriptor room;
  for (long index = 0, count = variable.elements(); index < count; ++index) {
    for (const Component& component : type->components) {
      if (component.genre == Component::Data && component.category == Component::Derived)
        finalize(records(room, component, element(variable, index)));
    }
  }
}

void deallocate(Descriptor& variable, bool finalizes = true) {
  destroy(variable, finalizes);
  __vramfit_fortran_give_back(variable.data, variable.memory());
  variable.data = nullptr;
}

void destroy(const Descriptor& variable, bool finalizes) {
  const DerivedType* type = variable.type();
  if (type == nullptr || type->needs_no_destruction) return;
  if (finalizes) finalize(variable);
  AnyDescriptor room;
  for (long index = 0, count = variable.elements(); index < count; ++index) {
    char* record = element(variable, index);
    for (const Component& component : type->components) {
      if (component.is_allocatable()) {
        if (descriptor_in(record, component).data != nullptr)
          deallocate(descriptor_in(record, component));
      } else if (component.genre == Component::Data && component.category == Component::Derived) {
        destroy(records(room, component, record), false);
      }
    }
  }
}

bool holds_device_arrays(const DerivedType* type) {
  if (type == nullptr) return false;
  for (const Component& component : type->components) {
    const bool is_nested =
        component.genre == Component::Data && component.category == Component::Derived;
    if (component.genre >= Component::DevicePointer ||
        (is_nested && holds_device_arrays(component.derived.begin())))
      return true;
  }
  return false;
}

void allocate(Descriptor& variable) {
  // Flang makes such records managed without being asked. nvfortran keeps them on the host.
  if (variable.memory() == Managed && holds_device_arrays(variable.type()))
    variable.set_memory(Host);
  long bytes = variable.element_bytes;
  for (int axis = 0; axis < variable.rank; ++axis) {
    variable.dimensions()[axis].stride = bytes;
    bytes *= variable.dimensions()[axis].extent;
  }
  variable.data = __vramfit_fortran_take(bytes, variable.memory());
  initialize(variable);
}

void take_shape(Descriptor& to, const Descriptor& from) {
  for (int axis = 0; axis < from.rank; ++axis) to.dimensions()[axis] = from.dimensions()[axis];
}

void assign_record(char* to, char* from, const DerivedType& type, int flags) {
  AnyDescriptor left;
  AnyDescriptor right;
  for (const Component& component : type.components) {
    if (component.is_allocatable()) {
      Descriptor& target = descriptor_in(to, component);
      const Descriptor& source = descriptor_in(from, component);
      if (target.data != nullptr) deallocate(target);
      if (source.data == nullptr) continue;
      target.set_memory(source.memory());
      assign(target, source, TakesType);
    } else if (component.genre != Component::Data) {
      point_at(descriptor_in(to, component), descriptor_in(from, component));
    } else if (component.category != Component::Derived) {
      __builtin_memcpy(to + component.offset, from + component.offset,
                       component.elements() * component.element_bytes());
    } else {
      const DerivedType& inner = *component.derived.begin();
      const SpecialBinding* defined = special(inner, SpecialBinding::ElementalAssignment);
      if (defined == nullptr && component.rank == 0)
        defined = special(inner, SpecialBinding::ScalarAssignment);
      for (long index = 0; index < component.elements(); ++index) {
        const long offset = component.offset + index * inner.bytes;
        if (defined == nullptr || !defined->is_type_bound || (flags & Finalizes) == 0) {
          assign_record(to + offset, from + offset, inner, flags);
          continue;
        }
        reinterpret_cast<void (*)(const void*, const void*)>(defined->procedure)(
            argument(*defined, 0, records(left, inner, to + offset)),
            argument(*defined, 1, records(right, inner, from + offset)));
      }
    }
  }
  for (const ProcedurePointer& pointer : type.procedure_pointers)
    __builtin_memcpy(to + pointer.offset, from + pointer.offset, sizeof(void*));
}

void assign_elements(const Descriptor& to, const Descriptor& from, int flags) {
  const DerivedType* type = to.type();
  if (type == nullptr || (type->needs_no_destruction && type->has_no_defined_assignment))
    return __vramfit_fortran_copy(&to, &from);
  for (long index = 0, count = to.elements(); index < count; ++index) {
    char* target = element(to, index);
    char* source = element(from, index);
    if (target != source) assign_record(target, source, *type, flags);
  }
}

void assign(Descriptor& to, const Descriptor& from, int flags) {
  const bool takes_type =
      (flags & TakesType) != 0 || (to.code == Character && (flags & KeepsLength) == 0);
  bool differs = takes_type && (to.element_bytes != from.element_bytes || to.type() != from.type());
  AnyDescriptor old;
  old.head.data = nullptr;
  if (to.attribute == Allocatable && to.data != nullptr) {
    for (int axis = 0; axis < from.rank; ++axis)
      differs |= to.dimensions()[axis].extent != from.dimensions()[axis].extent;
    if (differs && __vramfit_fortran_overlap(to.data, from.data)) {
      // The old block lasts until it has been read.
      old.head = to;
      point_at(old.head, to);
      to.data = nullptr;
    } else if (differs) {
      deallocate(to);
    }
  }
  if (to.attribute == Allocatable && to.data == nullptr) {
    if (takes_type) take_type(to, from);
    take_shape(to, from);
    allocate(to);
  } else if ((flags & Finalizes) != 0) {
    finalize(to);
  }
  assign_elements(to, from, flags);
  if (old.head.data != nullptr) deallocate(old.head);
}

int fail(int status, bool has_status) {
  if (!has_status) abort();
  return status;
}

bool extends(const DerivedType* type, const DerivedType* base) {
  while (type != nullptr && type != base)
    type = type->has_parent ? type->components.begin()->derived.begin() : nullptr;
  return type != nullptr;
}

long bound_at(const Descriptor& bounds, long index) {
  const char* address = element(bounds, index);
  return bounds.element_bytes == 8 ? *reinterpret_cast<const long*>(address)
                                   : *reinterpret_cast<const int*>(address);
}

void copy_to_temporary(Descriptor& temporary, const Descriptor& variable) {
  temporary = variable;
  point_at(temporary, variable);
  temporary.attribute = Allocatable;
  temporary.set_memory(__vramfit_fortran_memory_of(variable.data));
  allocate(temporary);
  __vramfit_fortran_copy(&temporary, &variable);
}

}  // namespace
}  // namespace fortran

using namespace fortran;

// Each names only the parameters that it needs.
extern "C" {

void __vramfit_fortran_mark(Descriptor* variable, Memory memory) { variable->set_memory(memory); }

int __vramfit_fortran_allocate(Descriptor* variable, int has_status) {
  if (variable->attribute == Allocatable && variable->data != nullptr)
    return fail(already_allocated, has_status != 0);
  allocate(*variable);
  return 0;
}

int __vramfit_fortran_allocate_from(Descriptor* variable, const Descriptor* source,
                                    int has_status) {
  const int status = __vramfit_fortran_allocate(variable, has_status);
  if (status == 0) assign_elements(*variable, *source, 0);
  return status;
}

int __vramfit_fortran_deallocate(Descriptor* variable, int has_status) {
  if (variable->data == nullptr) return fail(not_allocated, has_status != 0);
  deallocate(*variable);
  return 0;
}

int _FortranAAllocatableAllocate(Descriptor* variable, long*, bool has_status) {
  return __vramfit_fortran_allocate(variable, has_status);
}
int _FortranAPointerAllocate(Descriptor* variable, bool has_status) {
  return __vramfit_fortran_allocate(variable, has_status);
}
int _FortranAAllocatableAllocateSource(Descriptor* variable, Descriptor* source, bool has_status) {
  return __vramfit_fortran_allocate_from(variable, source, has_status);
}
int _FortranAPointerAllocateSource(Descriptor* variable, Descriptor* source, bool has_status) {
  return __vramfit_fortran_allocate_from(variable, source, has_status);
}
int _FortranAAllocatableDeallocate(Descriptor* variable, bool has_status) {
  return __vramfit_fortran_deallocate(variable, has_status);
}
int _FortranAPointerDeallocate(Descriptor* variable, bool has_status) {
  return __vramfit_fortran_deallocate(variable, has_status);
}
int _FortranAAllocatableDeallocatePolymorphic(Descriptor* variable, const DerivedType* declared,
                                              bool has_status) {
  const int status = __vramfit_fortran_deallocate(variable, has_status);
  variable->type_slot() = declared;
  return status;
}
int _FortranAPointerDeallocatePolymorphic(Descriptor* variable, const DerivedType* declared,
                                          bool has_status) {
  return _FortranAAllocatableDeallocatePolymorphic(variable, declared, has_status);
}

void _FortranAPointerSetBounds(Descriptor* variable, int axis, long lower, long upper) {
  const long extent = upper - lower + 1;
  variable->dimensions()[axis].lower = lower;
  variable->dimensions()[axis].extent = extent > 0 ? extent : 0;
}
void _FortranAAllocatableSetBounds(Descriptor* variable, int axis, long lower, long upper) {
  if (variable->data == nullptr) _FortranAPointerSetBounds(variable, axis, lower, upper);
}

void _FortranAPointerApplyMold(Descriptor* variable, const Descriptor* mold, int rank) {
  variable->rank = rank;
  take_shape(*variable, *mold);
  take_type(*variable, *mold);
}
void _FortranAAllocatableApplyMold(Descriptor* variable, const Descriptor* mold, int rank) {
  if (variable->data == nullptr) _FortranAPointerApplyMold(variable, mold, rank);
}

void _FortranAPointerNullifyDerived(Descriptor* variable, const DerivedType* type, int rank) {
  establish(*variable, Record, type->bytes, rank, Pointer, type);
}
void _FortranAPointerNullifyCharacter(Descriptor* variable, long length, int kind, int rank) {
  establish(*variable, Character, length * kind, rank, Pointer, nullptr);
}
void _FortranAAllocatableInitDerivedForAllocate(Descriptor* variable, const DerivedType* type,
                                                int rank) {
  if (variable->data == nullptr) establish(*variable, Record, type->bytes, rank, Allocatable, type);
}
void _FortranAAllocatableInitCharacterForAllocate(Descriptor* variable, long length, int kind,
                                                  int rank) {
  if (variable->data == nullptr)
    establish(*variable, Character, length * kind, rank, Allocatable, nullptr);
}

int _FortranAMoveAlloc(Descriptor* to, Descriptor* from, const DerivedType* declared) {
  if (to->data == from->data) return 0;
  if (to->data != nullptr) deallocate(*to);
  point_at(*to, *from);
  to->set_memory(from->memory());
  from->data = nullptr;
  if (declared != nullptr && from->has_type()) from->type_slot() = declared;
  return 0;
}

void _FortranAPointerAssociate(Descriptor* pointer, const Descriptor* target) {
  point_at(*pointer, *target);
}
void _FortranAPointerAssociateScalar(Descriptor* pointer, char* target) { pointer->data = target; }
void _FortranAPointerAssociateLowerBounds(Descriptor* pointer, const Descriptor* target,
                                          const Descriptor* bounds) {
  point_at(*pointer, *target);
  for (int axis = 0; axis < pointer->rank; ++axis)
    pointer->dimensions()[axis].lower = bound_at(*bounds, axis);
}
void _FortranAPointerAssociateRemappingMonomorphic(Descriptor* pointer, const Descriptor* target,
                                                   const Descriptor* bounds) {
  pointer->data = target->data;
  long stride = target->dimensions()[0].stride;
  for (int axis = 0; axis < pointer->rank; ++axis) {
    _FortranAPointerSetBounds(pointer, axis, bound_at(*bounds, 2 * axis),
                              bound_at(*bounds, 2 * axis + 1));
    pointer->dimensions()[axis].stride = stride;
    stride *= pointer->dimensions()[axis].extent;
  }
}
void _FortranAPointerAssociateRemapping(Descriptor* pointer, const Descriptor* target,
                                        const Descriptor* bounds) {
  take_type(*pointer, *target);
  _FortranAPointerAssociateRemappingMonomorphic(pointer, target, bounds);
}
bool _FortranAPointerIsAssociatedWith(const Descriptor* pointer, const Descriptor* target) {
  if (target == nullptr) return pointer->data != nullptr;
  return pointer->data != nullptr && pointer->data == target->data &&
         pointer->elements() == target->elements();
}

void _FortranAInitialize(const Descriptor* variable) { initialize(*variable); }
void _FortranAFinalize(const Descriptor* variable) { finalize(*variable); }
void _FortranADestroy(const Descriptor* variable) { destroy(*variable, true); }
void _FortranADestroyWithoutFinalization(const Descriptor* variable) { destroy(*variable, false); }

void _FortranAAssign(Descriptor* to, const Descriptor* from) { assign(*to, *from, Finalizes); }
void _FortranAAssignExplicitLengthCharacter(Descriptor* to, const Descriptor* from) {
  assign(*to, *from, KeepsLength);
}
void _FortranAAssignPolymorphic(Descriptor* to, const Descriptor* from) {
  assign(*to, *from, TakesType | Finalizes);
}
void _FortranAAssignTemporary(Descriptor* to, const Descriptor* from) {
  if (to->data != nullptr) initialize(*to);
  assign(*to, *from, to->data == nullptr ? TakesType : KeepsLength);
}
void _FortranACopyInAssign(Descriptor* temporary, const Descriptor* variable) {
  copy_to_temporary(*temporary, *variable);
}
void _FortranACopyOutAssign(Descriptor* variable, Descriptor* temporary) {
  if (variable != nullptr) __vramfit_fortran_copy(variable, temporary);
  __vramfit_fortran_give_back(temporary->data, temporary->memory());
}
void _FortranAShallowCopyDirect(const Descriptor* to, const Descriptor* from) {
  __vramfit_fortran_copy(to, from);
}

bool _FortranAClassIs(const Descriptor* variable, const DerivedType* type) {
  return extends(variable->type(), type);
}
bool _FortranAExtendsTypeOf(const Descriptor* variable, const Descriptor* mold) {
  return mold->type() == nullptr || extends(variable->type(), mold->type());
}
bool _FortranASameTypeAs(const Descriptor* left, const Descriptor* right) {
  return left->code == right->code && left->type() == right->type();
}
long _FortranASize(const Descriptor* array) { return array->elements(); }
long _FortranASizeDim(const Descriptor* array, int dim) {
  return array->dimensions()[dim - 1].extent;
}
long _FortranALboundDim(const Descriptor* array, int dim) {
  return array->dimensions()[dim - 1].lower;
}
}
