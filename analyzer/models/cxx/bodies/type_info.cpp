// Run-time type information and `dynamic_cast`.

#include "analyzer/models/cxx/bodies/std_types.h"

std::type_info::~type_info() = default;

namespace __cxxabiv1 {

// The compiler emits the information for `int`, `const char*` and the like beside this destructor.
class __fundamental_type_info : public std::type_info {
 public:
  ~__fundamental_type_info() override;
};

__fundamental_type_info::~__fundamental_type_info() = default;
__class_type_info::~__class_type_info() = default;
__si_class_type_info::~__si_class_type_info() = default;
__vmi_class_type_info::~__vmi_class_type_info() = default;
__pointer_type_info::~__pointer_type_info() = default;

namespace {

struct Search {
  const __class_type_info* wanted;
  const void* source;
  const __class_type_info* source_type;
  char* around_source = nullptr;  ///< A subobject of the wanted type that has the source as a base.
  char* elsewhere = nullptr;
  bool is_ambiguous = false;
};

/// Visits the subobject at `object` and its bases. Returns whether the source is among them.
bool visit(Search& search, char* object, const __class_type_info* type, bool is_public) {
  bool holds_source = type == search.source_type && object == search.source;
  if (&typeid(*type) == &typeid(__si_class_type_info)) {
    holds_source |=
        visit(search, object, static_cast<const __si_class_type_info*>(type)->base, is_public);
  } else if (&typeid(*type) == &typeid(__vmi_class_type_info)) {
    const auto* several = static_cast<const __vmi_class_type_info*>(type);
    for (unsigned index = 0; index < several->base_count; ++index) {
      const auto& base = *(several->bases + index);
      const long offset =
          base.is_virtual()
              ? *reinterpret_cast<long*>(*reinterpret_cast<char**>(object) + base.offset())
              : base.offset();
      holds_source |= visit(search, object + offset, base.type, is_public && base.is_public());
    }
  }
  if (type == search.wanted && holds_source) search.around_source = object;
  if (type == search.wanted && is_public) {
    search.is_ambiguous |= search.elsewhere != nullptr && search.elsewhere != object;
    search.elsewhere = object;
  }
  return holds_source;
}

}  // namespace

extern "C" void* __dynamic_cast(void* source, const __class_type_info* source_type,
                                const __class_type_info* wanted, long /*hint*/) {
  void* const* vtable = *static_cast<void* const**>(source);
  const long to_top = reinterpret_cast<const long*>(vtable)[-2];
  if (!__vramfit_is_known(to_top)) return __vramfit_any_address("the type of an object");
  Search search{wanted, source, source_type};
  visit(search, static_cast<char*>(source) + to_top,
        static_cast<const __class_type_info*>(vtable[-1]), true);
  if (search.around_source != nullptr) return search.around_source;
  return search.is_ambiguous ? nullptr : search.elsewhere;
}

}  // namespace __cxxabiv1
