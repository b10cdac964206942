#include "analyzer/frontend/cache/child_processes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/raw_ostream.h>
#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <new>

#include "analyzer/support/child.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

enum ExitStatus { Succeeded = 0, Failed = 10, OutOfMemory = 11 };

/// Where a child writes its result.
constexpr int result_descriptor = 3;

struct Child {
  size_t index = 0;
  pid_t id = 0;
  int output = -1;
};

void restrict_this_process(const ProcessLimits& limits) {
  const auto lower = [](auto resource, rlim_t value) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = std::min(limit.rlim_cur, value);
    setrlimit(resource, &limit);
  };
  lower(RLIMIT_CORE, 0);
  lower(RLIMIT_CPU, limits.processor_time.count());
  // AddressSanitizer reserves terabytes.
  if (!LLVM_ADDRESS_SANITIZER_BUILD) lower(RLIMIT_AS, limits.memory_bytes);
  alarm(limits.wall_time.count());
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A cache entry that passes a limit on file sizes is just not stored.
  signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler([] { _exit(OutOfMemory); });
  llvm::remove_bad_alloc_error_handler();
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { _exit(OutOfMemory); });
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
}

/// Clang fills fresh memory so fast that page faults take a fifth of its time.
void prefer_huge_pages() {
  constexpr size_t heap_bytes = size_t{1} << 30;
  constexpr size_t huge_page_bytes = size_t{2} << 20;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  // This reserves addresses, which the heap keeps. It touches no memory.
  void* heap = std::aligned_alloc(huge_page_bytes, heap_bytes);
  if (heap) madvise(heap, heap_bytes, MADV_HUGEPAGE);
  std::free(heap);
}

[[noreturn]] void end_with(const TaskResult& result) {
  llvm::raw_fd_ostream(result_descriptor, true) << result.text;
  _exit(result.succeeded ? Succeeded : Failed);
}

/// `noexcept`, since an exception must not unwind into the parent's code.
[[noreturn]] void work(const std::function<TaskResult(size_t)>& task, size_t index,
                       int output) noexcept {
  dup2(output, result_descriptor);
  end_with(task(index));
}

Child start(size_t index, const ProcessLimits& limits,
            const std::function<TaskResult(size_t)>& task) {
  std::array<int, 2> ends{};
  const pid_t id = pipe(ends.data()) == 0 ? fork() : -1;
  if (id < 0) throw InputError("cannot start a compiler process: " + llvm::sys::StrError());
  if (id == 0) {
    close(ends[0]);
    restrict_this_process(limits);
    prefer_huge_pages();
    work(task, index, ends[1]);
  }
  close(ends[1]);
  return {index, id, ends[0]};
}

void finish(const Child& child, const ProcessLimits& limits, TaskResult& result) {
  close(child.output);
  const Ending ending = wait_for(child.id);
  const int signal = ending.signal;
  const int code = signal == 0 ? ending.status : -1;
  result.succeeded = code == Succeeded;
  if (code == Succeeded || code == Failed) return;
  if (code == OutOfMemory) {
    result.text = fmt::format("Clang needed more than {} MiB", limits.memory_bytes >> 20);
  } else if (signal == SIGXCPU || signal == SIGALRM) {
    const auto limit = signal == SIGXCPU ? limits.processor_time : limits.wall_time;
    result.text = fmt::format("Clang needed more than {} s", limit.count());
  } else {
    result.text = "Clang crashed";
    result.crashed = true;
  }
}

/// False at the end of the output.
bool read_more(int output, std::string& text) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = llvm::sys::RetryAfterSignal(-1, read, output, buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), count);
  return count > 0;
}

}  // namespace

void abandon_task(const std::string& why) { end_with({false, why}); }

std::vector<TaskResult> run_in_children(size_t count, unsigned jobs, const ProcessLimits& limits,
                                        const std::function<TaskResult(size_t)>& task,
                                        const std::function<void(size_t)>& on_end) {
  std::vector<TaskResult> results(count);
  std::vector<Child> running;
  for (size_t next = 0; next < count || !running.empty();) {
    while (next < count && running.size() < jobs) running.push_back(start(next++, limits, task));
    std::vector<pollfd> outputs;
    outputs.reserve(running.size());
    for (const Child& child : running) outputs.push_back({child.output, POLLIN, 0});
    poll(outputs.data(), outputs.size(), -1);
    for (size_t i = running.size(); i-- > 0;) {
      TaskResult& result = results[running[i].index];
      if (outputs[i].revents == 0 || read_more(running[i].output, result.text)) continue;
      finish(running[i], limits, result);
      if (on_end) on_end(running[i].index);
      running.erase(running.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  return results;
}

}  // namespace vramfit
