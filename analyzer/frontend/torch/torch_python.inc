// As much of pybind11 as it takes to export functions and classes.
#pragma once

#include <torch.inc>

#if __has_include(<pybind11/detail/common.h>) && __has_include(<pyconfig.h>)
#include <pybind11/pybind11.h>
#else
namespace pybind11 {

/// Takes any value.
struct object {
  object() = default;
  template <class T>
  object(const T&) {}
  object attr(const char*) const { return {}; }
};
using handle = object;
using none = object;
using int_ = object;
using float_ = object;

struct arg {
  arg(const char* = nullptr) {}
  arg operator=(const object&) const { return {}; }
  arg noconvert(bool = true) const { return {}; }
  arg none(bool = true) const { return {}; }
};
namespace literals {
inline arg operator""_a(const char*, size_t) { return {}; }
}  // namespace literals
template <class... Guards>
struct call_guard {};
template <size_t, size_t>
struct keep_alive {};
struct gil_scoped_release {};
struct gil_scoped_acquire {};
struct is_operator {};
struct kw_only {};
struct module_local {};
enum class return_value_policy {
  automatic,
  take_ownership,
  copy,
  move,
  reference,
  reference_internal
};

template <class... Parameters>
object init(const object& = {}) {
  return {};
}
template <class T>
object cast(const T&) {
  return {};
}
template <class... Parameters>
struct Overload {
  template <class Result>
  auto operator()(Result (*function)(Parameters...)) const {
    return function;
  }
  template <class Result, class Class>
  auto operator()(Result (Class::*method)(Parameters...)) const {
    return method;
  }
};
template <class... Parameters>
constexpr Overload<Parameters...> overload_cast;

struct module_ : object {
  VRAMFIT_REGISTERS(module_, def)
  module_ def_submodule(const char*, const char* = nullptr) { return {}; }
  object doc() { return {}; }
};
using module = module_;

template <class... Types>
struct class_ : object {
  template <class... Arguments>
  class_(const Arguments&...) {}
  VRAMFIT_REGISTERS(class_, def)
  VRAMFIT_REGISTERS(class_, def_static)
  VRAMFIT_REGISTERS(class_, def_readwrite)
  VRAMFIT_REGISTERS(class_, def_readonly)
  VRAMFIT_REGISTERS(class_, def_property)
  VRAMFIT_REGISTERS(class_, def_property_readonly)
  VRAMFIT_REGISTERS(class_, value)
  VRAMFIT_REGISTERS(class_, export_values)
};
template <class T>
using enum_ = class_<T>;

}  // namespace pybind11

#define PYBIND11_MODULE(name, module, ...) \
  [[gnu::used]] static void C10_ANONYMOUS_VARIABLE(__vramfit_exports)(::pybind11::module_ & module)
#endif

namespace py = pybind11;
