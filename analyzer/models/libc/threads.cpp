// Locks and waits. A thread runs to its end where it is started, and the executor treats memory
// that threads share as unknown, so a lock changes no value and a wait ends at once.
// bodies/threads.cpp starts and joins them.

#include "analyzer/models/support.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

CauseId thread_order(Call& call) {
  return call.cause(Cause::Kind::Thread, "the order in which threads run");
}

/// How many `Lock` events of this thread have no `Unlock` yet.
Value open_locks(Call& call) { return call.thread_variable("open locks"); }

template <unsigned mutex>
void lock(Call& call) {
  if (const auto id = call.control().lock_at(call.arg(mutex))) {
    call.store_integer(open_locks(call), load_int(call, open_locks(call)) + 1, 4);
    call.gpu().record(Lock{*id});
  }
  succeed(call);
}

void end_section(Call& call, std::optional<LockId> id) {
  const Expr open = load_int(call, open_locks(call));
  if (open == Expr(0)) return;
  call.store_integer(open_locks(call), id ? max(open - 1, 0) : 0, 4);
  call.gpu().record(Unlock{id});
}

template <unsigned mutex>
void unlock(Call& call) {
  end_section(call, call.control().lock_at(call.arg(mutex)));
  succeed(call);
}

// Others may take the mutex during a wait.
void wait(Call& call) {
  end_section(call, std::nullopt);
  succeed(call);
}

void try_lock(Call& call) {
  constexpr Integer busy = 16;
  call.give_integer(select(maybe(call, thread_order(call)), busy, 0));
}

constexpr Integer try_again = 11;
constexpr Integer timed_out = 110;

void wait_until(Call& call) {
  end_section(call, std::nullopt);
  call.give_integer(select(maybe(call, thread_order(call)), timed_out, 0));
}

void wait_for_futex(Call& call) { call.give_integer(maybe(call, thread_order(call))); }

template <Integer error>
void try_semaphore(Call& call) {
  const Expr fails = maybe(call, thread_order(call));
  set_errno(call, fails, error);
  call.give_integer(0 - fails);
}

/// One thread, which may be any, is told that it is the serial one.
void pass_barrier(Call& call) { call.give_integer(0 - maybe(call, thread_order(call))); }

void own_identity(Call& call) { call.give(Value::unknown(thread_order(call))); }

constexpr Row rows[] = {
    {"pthread_mutex_trylock|pthread_mutex_timedlock|pthread_mutex_clocklock|pthread_spin_trylock|"
     "pthread_rwlock_try??lock|pthread_rwlock_timed??lock|pthread_rwlock_clock??lock",
     0, try_lock},
    {"pthread_cond_timedwait|pthread_cond_clockwait", 0, wait_until},
    {"std::__atomic_futex_unsigned_base::_M_futex_wait*", 0, wait_for_futex},
    {"sem_timedwait|sem_clockwait", 0, try_semaphore<timed_out>},
    {"sem_trywait", 0, try_semaphore<try_again>},
    {"pthread_mutex_lock|pthread_spin_lock|pthread_rwlock_wrlock|omp_set_lock|omp_set_nest_lock", 1,
     lock<0>, Trait::Reads},
    {"pthread_mutex_unlock|pthread_spin_unlock|pthread_rwlock_unlock|omp_unset_lock|omp_unset_nest_"
     "lock",
     1, unlock<0>, Trait::Reads},
    {"__kmpc_critical*", 3, lock<2>},
    {"__kmpc_end_critical", 3, unlock<2>},
    {"pthread_cond_wait|std::condition_variable::wait(*", 0, wait},
    {"pthread_barrier_wait", 0, pass_barrier},
    {"pthread_self|omp_test_lock|omp_test_nest_lock", 0, own_identity},
    {"pthread_mutex_*|pthread_mutexattr_init|pthread_mutexattr_set*|pthread_mutexattr_destroy|"
     "pthread_rwlock_*|pthread_spin_*|pthread_cond_*|pthread_barrier_*|pthread_attr_init|"
     "pthread_attr_set*|pthread_attr_destroy|pthread_detach|pthread_setname_np|"
     "pthread_setaffinity_np|sem_init|sem_wait|sem_post|sem_destroy|std::condition_variable::*|"
     "std::__atomic_futex_unsigned_base::_M_futex_notify_all(*|omp_*_lock|omp_set_schedule|"
     "__kmpc_global_thread_num|__kmpc_dispatch_fini_*|__kmpc_dispatch_deinit|"
     "__kmpc_ordered|__kmpc_end_ordered|__kmpc_end_single|"
     "__kmpc_end_master|__kmpc_end_masked|__kmpc_end_reduce*|__kmpc_flush|__kmpc_push_proc_bind|"
     "__kmpc_omp_taskwait|__kmpc_omp_taskyield|__kmpc_taskgroup|__kmpc_end_taskgroup|"
     "__kmpc_omp_task_begin_if0|__kmpc_omp_task_complete_if0",
     0, succeed},
};

}  // namespace

Table thread_models() { return rows; }

}  // namespace vramfit::models
