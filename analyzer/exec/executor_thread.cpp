#include "analyzer/exec/executor_thread.h"

#include <llvm/Support/ErrorHandling.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <exception>
#include <fstream>
#include <new>

#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

constexpr std::uint64_t full_stack_bytes = 512U << 20U;
constexpr std::uint64_t least_stack_bytes = 16U << 20U;

constexpr const char* out_of_memory = "out of memory; raise `ulimit -v`, or lower --effort";

[[noreturn]] void refuse() {
  std::fprintf(stderr, "vramfit: error: %s\n", out_of_memory);
  _exit(2);
}

/// The addresses that the process may still take. Empty where it has no limit.
std::optional<std::uint64_t> address_room() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return limit.rlim_cur - std::min<std::uint64_t>(limit.rlim_cur, pages * getpagesize());
}

struct Task {
  const std::function<void()>* work;
  std::exception_ptr failure{};
};

void* run_task(void* data) {
  Task& task = *static_cast<Task*>(data);
  try {
    (*task.work)();
  } catch (...) {
    task.failure = std::current_exception();
  }
  return nullptr;
}

}  // namespace

void run_on_executor_thread(Budgets& budgets, const std::function<void()>& work) {
  std::uint64_t stack_bytes = full_stack_bytes;
  if (const std::optional<std::uint64_t> room = address_room()) {
    stack_bytes = std::clamp(*room / 4, least_stack_bytes, full_stack_bytes);
    budgets.call_depth = budgets.call_depth * stack_bytes / full_stack_bytes;
    // Memory is checked only now and then, and the events are copied at the end of a pass.
    budgets.memory_bytes = std::min(budgets.memory_bytes, *room / 4);
    budgets.array_bytes = std::min(budgets.array_bytes, *room / 8);
  }
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  Task task{&work};
  pthread_t thread{};
  const int status = pthread_create(&thread, &attributes, run_task, &task);
  pthread_attr_destroy(&attributes);
  if (status != 0) throw InputError(out_of_memory);
  pthread_join(thread, nullptr);
  if (task.failure) std::rethrow_exception(task.failure);
}

void refuse_when_out_of_memory() {
  std::set_new_handler(refuse);
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { refuse(); });
}

}  // namespace vramfit
