#include "driver/cli/watchdog.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace vramfit {
namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): all that a handler can reach.
sem_t wake_up;
std::atomic<bool> is_interrupted;
std::atomic<bool> is_pausing;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void on_interrupt(int /*signal*/) {
  is_interrupted = true;
  sem_post(&wake_up);
}

}  // namespace

Watchdog::Watchdog(unsigned seconds, LastWords last_words) : last_words_(std::move(last_words)) {
  if (seconds > 0) {
    clock_gettime(CLOCK_REALTIME, &deadline_.emplace());
    deadline_->tv_sec += seconds;
  }
  resume();
}

Watchdog::~Watchdog() { pause(); }

void Watchdog::pause() {
  if (!thread_.joinable()) return;
  if (std::signal(SIGINT, SIG_DFL) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  is_pausing = true;
  sem_post(&wake_up);
  thread_.join();
}

void Watchdog::resume() {
  is_pausing = false;
  sem_init(&wake_up, 0, 0);
  // The thread must take no signal that the main one waits for.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  thread_ = std::thread(&Watchdog::watch, this);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (std::signal(SIGINT, on_interrupt) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
}

void Watchdog::watch() {
  while ((deadline_ ? sem_timedwait(&wake_up, &*deadline_) : sem_wait(&wake_up)) != 0 &&
         errno == EINTR) {
  }
  if (is_interrupted || !is_pausing) _exit(last_words_(is_interrupted));
}

}  // namespace vramfit
