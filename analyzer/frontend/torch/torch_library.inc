// How an extension registers its operators. Nothing here runs: ../annotate/exports.cpp reads the
// calls.
#pragma once

namespace c10 {
namespace stand_in {
template <class Lambda>
auto keep(const Lambda*) -> decltype(&Lambda::operator()) {
  return &Lambda::operator();
}
inline void keep(...) {}

/// Takes any arguments, and has Clang compile the lambdas among them.
#define VRAMFIT_REGISTERS(Self, name)                       \
  template <class... Arguments>                             \
  Self& name(const Arguments&... arguments) {               \
    return (::c10::stand_in::keep(&arguments), ...), *this; \
  }
}  // namespace stand_in

enum class DispatchKey {
  CPU,
  CUDA,
  Meta,
  Autograd,
  AutogradCUDA,
  Autocast,
  AutocastCUDA,
  CompositeExplicitAutograd,
  CompositeImplicitAutograd
};

struct RegisterOperators {
  template <class... Arguments>
  RegisterOperators(const Arguments&...) {}
  VRAMFIT_REGISTERS(RegisterOperators, op)
};
}  // namespace c10

namespace torch {

struct CustomClassHolder {};
template <class... Parameters>
int init() {
  return 0;
}
template <class Function>
Function dispatch(DispatchKey, Function function) {
  return function;
}
template <class Function>
Function dispatch(DeviceType, Function function) {
  return function;
}
template <class Function>
Function wrap_pybind_function(Function function) {
  return function;
}

template <class T>
struct class_ {
  VRAMFIT_REGISTERS(class_, def)
  VRAMFIT_REGISTERS(class_, def_static)
  VRAMFIT_REGISTERS(class_, def_readwrite)
  VRAMFIT_REGISTERS(class_, def_pickle)
};

struct Library {
  VRAMFIT_REGISTERS(Library, def)
  VRAMFIT_REGISTERS(Library, impl)
  VRAMFIT_REGISTERS(Library, set_python_module)
  template <class T>
  torch::class_<T> class_(const char*) {
    return {};
  }
};

}  // namespace torch

#define TORCH_LIBRARY(name, library) \
  [[gnu::used]] static void C10_ANONYMOUS_VARIABLE(__vramfit_exports)(::torch::Library & library)
#define TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY
#define TORCH_LIBRARY_IMPL(name, key, library) TORCH_LIBRARY(name, library)
#define TORCH_FN(function) (function)
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema
