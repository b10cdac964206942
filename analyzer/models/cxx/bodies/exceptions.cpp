// Throwing and catching, and `std::exception_ptr`. The executor unwinds and picks the handler.

#include "analyzer/models/cxx/bodies/std_types.h"

namespace {

using __cxxabiv1::__pointer_type_info;
using __cxxabiv1::__si_class_type_info;
using __cxxabiv1::__vmi_class_type_info;

/// Lies before each exception.
struct Header {
  const std::type_info* type;
  void (*destroy)(void*);
  long references;
  long padding;
};

struct Handler {
  Handler* outer;
  void* exception;
};

struct ThreadState {
  Handler* innermost;
  int uncaught;
};

ThreadState& state() { return *static_cast<ThreadState*>(__vramfit_thread_exceptions()); }

Header& header(void* exception) { return static_cast<Header*>(exception)[-1]; }

/// Code that is not seen threw it.
bool is_foreign(void* exception) { return __vramfit_is_unknown(exception); }

void drop(void* exception) {
  if (is_foreign(exception)) return;
  Header& fields = header(exception);
  if (--fields.references == 0 && fields.destroy != nullptr) fields.destroy(exception);
}

[[noreturn]] void launch(void* exception) {
  if (!is_foreign(exception)) ++header(exception).references;
  ++state().uncaught;
  __vramfit_raise(exception, header(exception).type);
}

bool has_displaced_base(const std::type_info* type) {
  if (__vramfit_is_unknown(const_cast<std::type_info*>(type))) return true;
  if (&typeid(*type) == &typeid(__si_class_type_info)) {
    return has_displaced_base(static_cast<const __si_class_type_info*>(type)->base);
  }
  if (&typeid(*type) != &typeid(__vmi_class_type_info)) return false;
  const auto* several = static_cast<const __vmi_class_type_info*>(type);
  for (unsigned index = 0; index < several->base_count; ++index) {
    const auto& base = *(several->bases + index);
    if (base.offset() != 0 || has_displaced_base(base.type)) return true;
  }
  return false;
}

}  // namespace

extern "C" {

void* __cxa_allocate_exception(size_t bytes) {
  return static_cast<Header*>(malloc(sizeof(Header) + bytes)) + 1;
}

void __cxa_free_exception(void* /*exception*/) {}

void* __cxa_init_primary_exception(void* exception, std::type_info* type, void (*destroy)(void*)) {
  header(exception) = {type, destroy, 0, 0};
  return &header(exception);
}

[[noreturn]] void __cxa_throw(void* exception, std::type_info* type, void (*destroy)(void*)) {
  __cxa_init_primary_exception(exception, type, destroy);
  launch(exception);
}

void* __cxa_get_exception_ptr(void* exception) {
  if (is_foreign(exception)) return exception;
  const std::type_info* type = header(exception).type;
  if (&typeid(*type) == &typeid(__pointer_type_info)) return *static_cast<void**>(exception);
  // Which base the handler asked for is not known here.
  if (has_displaced_base(type)) return __vramfit_any_address("an exception with several bases");
  return exception;
}

void* __cxa_begin_catch(void* exception) {
  auto* handler = static_cast<Handler*>(malloc(sizeof(Handler)));
  *handler = {state().innermost, exception};
  state().innermost = handler;
  --state().uncaught;
  return __cxa_get_exception_ptr(exception);
}

void __cxa_end_catch() {
  const Handler* handler = state().innermost;
  state().innermost = handler->outer;
  drop(handler->exception);
}

[[noreturn]] void __cxa_rethrow() {
  if (state().innermost == nullptr) abort();
  launch(state().innermost->exception);
}
}

namespace std {

int uncaught_exceptions() { return state().uncaught; }

bool uncaught_exception() { return state().uncaught > 0; }

namespace __exception_ptr {

class exception_ptr {
 public:
  explicit exception_ptr(void* thrown);
  exception_ptr(const exception_ptr& other) = delete;
  ~exception_ptr();
  void _M_addref();
  void _M_release();
  [[nodiscard]] void* _M_get() const;

  void* exception;
};

exception_ptr::exception_ptr(void* thrown) : exception(thrown) { _M_addref(); }

exception_ptr::~exception_ptr() { _M_release(); }

void exception_ptr::_M_addref() {
  if (!is_foreign(exception) && exception != nullptr) ++header(exception).references;
}

void exception_ptr::_M_release() {
  if (exception != nullptr) drop(exception);
  exception = nullptr;
}

void* exception_ptr::_M_get() const { return exception; }

}  // namespace __exception_ptr

__exception_ptr::exception_ptr current_exception() {
  const Handler* handler = state().innermost;
  return __exception_ptr::exception_ptr(handler != nullptr ? handler->exception : nullptr);
}

[[noreturn]] void rethrow_exception(__exception_ptr::exception_ptr pointer) {
  launch(pointer.exception);
}

}  // namespace std
