// POSIX threads, `std::thread`, `std::call_once` and the base of futures.

#include "analyzer/models/bodies/intrinsics.h"

namespace {

/// What a `pthread_t` points to.
struct Thread {
  unsigned id;
  void* result;
};

/// Apart from the handle, which the program may lose, or give to a function without a model.
struct Start {
  Thread* thread;
  void* (*function)(void*);
  void* argument;
};

/// `pthread_exit` unwinds the thread with this, as glibc's does.
struct ThreadExit {
  void* result;
};

/// The destructor of a `thread_local` variable.
struct Cleanup {
  Cleanup* earlier;
  void (*function)(void*);
  void* argument;
};

struct ThreadState {
  bool was_started;  ///< False in the main thread.
  Cleanup* latest;
};

constexpr unsigned most_keys = 1024;

struct Keys {
  unsigned count;
  void (*destructors[most_keys])(void*);
};

__thread void* key_values[most_keys];

Keys& keys() { return *static_cast<Keys*>(__vramfit_process_keys()); }

ThreadState& state() { return *static_cast<ThreadState*>(__vramfit_thread_start()); }

void clean_up_later(void (*function)(void*), void* argument) {
  auto* cleanup = static_cast<Cleanup*>(malloc(sizeof(Cleanup)));
  *cleanup = {state().latest, function, argument};
  state().latest = cleanup;
}

void destroy_value(void* key) {
  const auto index = reinterpret_cast<size_t>(key);
  void* value = key_values[index];
  key_values[index] = nullptr;
  if (value != nullptr && keys().destructors[index] != nullptr) keys().destructors[index](value);
}

long run(void* data, long /*number*/) {
  state().was_started = true;
  const Start start = *static_cast<Start*>(data);
  free(data);
  try {
    start.thread->result = start.function(start.argument);
  } catch (const ThreadExit& end) {
    start.thread->result = end.result;
  }
  for (const Cleanup* cleanup = state().latest; cleanup != nullptr; cleanup = cleanup->earlier) {
    cleanup->function(cleanup->argument);
  }
  return 0;
}

}  // namespace

extern "C" {

// Reference counts then take their atomic path, which is right with or without threads.
extern const char __libc_single_threaded = 0;

int pthread_create(size_t* handle, const void* /*attributes*/, void* (*function)(void*),
                   void* argument) {
  auto* thread = static_cast<Thread*>(malloc(sizeof(Thread)));
  auto* start = static_cast<Start*>(malloc(sizeof(Start)));
  *thread = {__vramfit_new_thread_id(), nullptr};
  *start = {thread, function, argument};
  *handle = reinterpret_cast<size_t>(thread);
  __vramfit_run_thread(thread->id, run, start, 0);
  return 0;
}

int pthread_join(size_t handle, void** result) {
  const auto* thread = reinterpret_cast<Thread*>(handle);
  __vramfit_join(thread->id);
  if (result != nullptr) *result = thread->result;
  return 0;
}

// Where it stops is not known, so its join tells nothing.
int pthread_cancel(size_t handle) {
  reinterpret_cast<Thread*>(handle)->id = 0;
  return 0;
}

[[noreturn]] void pthread_exit(void* result) {
  if (!state().was_started) exit(0);
  throw ThreadExit{result};
}

int __cxa_thread_atexit(void (*function)(void*), void* argument, void* library) {
  if (!state().was_started) return __cxa_atexit(function, argument, library);
  clean_up_later(function, argument);
  return 0;
}

int pthread_key_create(unsigned* key, void (*destructor)(void*)) {
  *key = keys().count++;
  keys().destructors[*key] = destructor;
  return 0;
}

int pthread_key_delete(unsigned /*key*/) { return 0; }

// A key that another thread has made may be unknown, so these try each.
void* pthread_getspecific(unsigned key) {
  for (unsigned each = 0; each < keys().count; ++each) {
    if (each == key) return key_values[each];
  }
  return nullptr;
}

int pthread_setspecific(unsigned key, void* value) {
  for (size_t each = 0; each < keys().count; ++each) {
    if (each != key) continue;
    if (key_values[each] == nullptr) clean_up_later(destroy_value, reinterpret_cast<void*>(each));
    key_values[each] = value;
  }
  return 0;
}

int pthread_once(int* done, void (*function)()) {
  if (*done == 0) {
    function();
    *done = 1;
  }
  return 0;
}
}

namespace std {

__thread void* __once_callable;
__thread void (*__once_call)();

extern "C" void __once_proxy() { __once_call(); }

template <class T>
struct default_delete;

template <class T, class Deleter>
class unique_ptr {
 public:
  ~unique_ptr();
  T* owned;
};

class thread {
 public:
  struct _State {
    virtual ~_State();
    virtual void _M_run() = 0;
  };

  void _M_start_thread(unique_ptr<_State, default_delete<_State>> state, void (*)());
  void join();
  void detach();

 private:
  size_t handle_;
};

thread::_State::~_State() = default;

void thread::_M_start_thread(unique_ptr<_State, default_delete<_State>> state, void (*)()) {
  _State* owned = state.owned;
  state.owned = nullptr;
  const auto run_state = [](void* data) -> void* {
    static_cast<_State*>(data)->_M_run();
    delete static_cast<_State*>(data);
    return nullptr;
  };
  pthread_create(&handle_, nullptr, run_state, owned);
}

void thread::join() {
  pthread_join(handle_, nullptr);
  handle_ = 0;
}

void thread::detach() { handle_ = 0; }

struct __future_base {
  struct _Result_base {
    _Result_base();
    virtual void _M_destroy() = 0;
    virtual ~_Result_base();
    void* error = nullptr;
  };
};

__future_base::_Result_base::_Result_base() = default;
__future_base::_Result_base::~_Result_base() = default;

}  // namespace std
