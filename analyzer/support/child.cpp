#include "analyzer/support/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <memory>

#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

using Clock = std::chrono::steady_clock;
using Message = ShortText<1024>;

/// Holds back the signals that the wait handles itself, so that a stopped run is still reported.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&held, signal);
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { restore(); }
  void restore() const { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  sigset_t held{};

 private:
  sigset_t before_{};
};

/// Orphans come to this process, so its children are all that is left of the program.
void kill_children(pid_t first) {
  if (first != 0) kill(first, SIGKILL);
  std::ifstream children(fmt::format("/proc/self/task/{}/children", syscall(SYS_gettid)));
  for (pid_t child = 0; children >> child;) kill(child, SIGKILL);
}

Ending ending_of(int status) {
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 0, WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

Ending supervise(pid_t child, const HeldSignals& signals, std::chrono::seconds limit) {
  // A process that is stuck in the driver can outlive a kill.
  constexpr std::chrono::seconds time_to_die(30);
  Clock::time_point deadline = Clock::now() + limit;
  Ending ending;
  for (;;) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended < 0 || Clock::now() > deadline + time_to_die) return ending;
    if (ended != 0 && ended == child) {
      const Ending own = ending_of(status);
      ending = {own.status, own.signal, ending.timed_out};
      child = 0;
    }
    if (ended != 0) continue;
    if (Clock::now() > deadline) {
      ending.timed_out = true;
      kill_children(child);
    }
    const timespec pause{.tv_sec = 0, .tv_nsec = 200'000'000};
    siginfo_t info{};
    const int signal = sigtimedwait(&signals.held, &info, &pause);
    if (signal <= 0 || signal == SIGCHLD) continue;
    // A terminal has sent its signal to the child as well.
    if (child != 0 && info.si_code != SI_KERNEL) kill(child, signal);
    deadline = std::min(deadline, Clock::now() + std::chrono::seconds(child != 0 ? 5 : 0));
  }
}

void redirect(const std::filesystem::path& path, int flags, int descriptor) {
  if (!path.empty()) dup2(open(path.c_str(), flags | O_CLOEXEC), descriptor);
}

[[noreturn]] void cannot_run(const Invocation& invocation, int error) {
  throw InputError(
      fmt::format("cannot run '{}': {}", invocation.words.front(), std::strerror(error)));
}

std::vector<std::string> environment_of(const Invocation& invocation) {
  std::vector<std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) variables.emplace_back(*each);
  for (const auto& [name, value] : invocation.environment) {
    const std::string start = name + "=";
    std::erase_if(variables, [&](const std::string& old) { return old.starts_with(start); });
    variables.push_back(start + value);
  }
  return variables;
}

/// As `exec` takes them. It does not write through them.
std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

/// Unlike a pipe, it never blocks the process that writes to it.
class MemoryFile {
 public:
  explicit MemoryFile(const Invocation& user, std::string_view content = {})
      : user_(user), descriptor_(memfd_create("stream", MFD_CLOEXEC)) {
    if (pwrite(descriptor_, content.data(), content.size(), 0) != std::ssize(content))
      cannot_run(user_, errno);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string content() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    if (pread(descriptor_, text.data(), text.size(), 0) != std::ssize(text))
      cannot_run(user_, errno);
    return text;
  }

 private:
  const Invocation& user_;
  int descriptor_;
};

}  // namespace

std::string to_string(const Ending& ending) {
  if (ending.timed_out) return "was stopped at the time limit";
  if (ending.signal != 0)
    return fmt::format("was ended by signal {} ({})", ending.signal, strsignal(ending.signal));
  return fmt::format("exited with status {}", ending.status);
}

Ending wait_for(pid_t child) {
  int status = 0;
  return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 ? Ending{-1} : ending_of(status);
}

Ending run_in_child(std::span<std::byte> state, std::chrono::seconds limit,
                    const std::function<void(void*)>& work) {
  const std::size_t size = sizeof(Message) + state.size();
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const std::shared_ptr<Message> error(new (memory) Message,
                                       [size](void* start) { munmap(start, size); });
  void* shared = std::memcpy(error.get() + 1, state.data(), state.size());

  const HeldSignals signals;
  // A parent may have left it ignored, which would discard the child's status.
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t child = fork();
  if (child < 0) throw InputError(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (child == 0) {
    signals.restore();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      work(shared);
    } catch (const std::exception& thrown) {
      *error = Message(thrown.what());
    }
    _exit(0);
  }
  const Ending ending = supervise(child, signals, limit);
  if (!error->str().empty()) throw InputError(error->str());
  std::memcpy(state.data(), shared, state.size());
  return ending;
}

Ending run_program(const Invocation& invocation, std::chrono::seconds limit) {
  bool nothing = false;
  return in_child(nothing, limit, [&](bool&) {
    redirect(invocation.input, O_RDONLY, STDIN_FILENO);
    redirect(invocation.output, O_WRONLY, STDOUT_FILENO);
    if (invocation.output_to_errors) dup2(STDERR_FILENO, STDOUT_FILENO);
    execvpe(invocation.words.front().c_str(), pointers_to(invocation.words).data(),
            pointers_to(environment_of(invocation)).data());
    cannot_run(invocation, errno);
  });
}

Captured capture(const Invocation& invocation, std::string_view input) {
  const MemoryFile in(invocation, input);
  const MemoryFile out(invocation);
  const MemoryFile errors(invocation);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(
      &actions, (invocation.output_to_errors ? errors : out).descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, invocation.words.front().c_str(), &actions, nullptr,
                                 pointers_to(invocation.words).data(),
                                 pointers_to(environment_of(invocation)).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_run(invocation, error);
  return {wait_for(child), out.content(), errors.content()};
}

ScratchFolder::ScratchFolder() {
  std::error_code error;
  std::string name =
      std::filesystem::absolute(std::filesystem::temp_directory_path(error) / "vramfit-XXXXXX");
  if (error || mkdtemp(name.data()) == nullptr)
    throw InputError("cannot make a temporary folder: set TMPDIR to one that can be written");
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::string& name,
                                           std::string_view content) const {
  std::filesystem::path path = path_ / name;
  if (std::ofstream(path, std::ios::binary) << content << std::flush) return path;
  throw InputError(fmt::format("cannot write '{}': {}", path.string(), std::strerror(errno)));
}

}  // namespace vramfit
