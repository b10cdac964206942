// Tasks that take no GPU memory cost no bound, although other virtual functions of their type do.
// DEFINE: %{peak} = jq -r '.programs[0].peak.device | [.min, .max // "none"] | join(" ")' | grep -x
// DEFINE: %{run} = %check %s --format json
// RUN: %{run} --args=pool | %{peak} '1000 1000'
// RUN: %{run} --args=packaged | %{peak} '1000 1000'
// RUN: %{run} --args=promised | %{peak} '1000 1000'
// RUN: %{run} --args=pool -- -DTASKS_ALLOCATE | %{peak} '1000 none'

#include <condition_variable>
#include <functional>
#include <future>
#include <queue>
#include <thread>
#include <vector>

#include "Inputs/requests.h"
#include "Inputs/scenarios.h"

class Pool {
 public:
  explicit Pool(int count) {
    for (int i = 0; i < count; ++i) workers_.emplace_back([this] { work(); });
  }
  ~Pool() {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      stops_ = true;
    }
    changed_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  template <class Task>
  std::future<int> add(Task task) {
    const auto shared = std::make_shared<std::packaged_task<int()>>(task);
    std::future<int> result = shared->get_future();
    const std::lock_guard<std::mutex> lock(mutex_);
    tasks_.emplace([shared] { (*shared)(); });
    changed_.notify_one();
    return result;
  }

 private:
  void work() {
    for (;;) {
      std::unique_lock<std::mutex> lock(mutex_);
      changed_.wait(lock, [this] { return stops_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop();
      lock.unlock();
      task();
    }
  }

  std::vector<std::thread> workers_;
  std::queue<std::function<void()>> tasks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool stops_ = false;
};

struct Stage {
  virtual void set_up() { buffer = keep(1000); }
  void* buffer = nullptr;
};

int compute(int number) {
#ifdef TASKS_ALLOCATE
  borrow(500);
#endif
  return number * number;
}

void pool() {
  Pool pool(4);
  std::vector<std::future<int>> results;
  for (int i = 0; i < 8; ++i) results.push_back(pool.add([i] { return compute(i); }));
  for (std::future<int>& result : results) result.get();
}

void packaged() {
  std::packaged_task<int()> task([] { return compute(3); });
  std::future<int> result = task.get_future();
  std::thread worker(std::move(task));
  result.get();
  worker.join();
}

void promised() {
  std::promise<int> promise;
  std::future<int> result = promise.get_future();
  std::thread worker([&] { promise.set_value(3); });
  result.get();
  worker.join();
}

int main(int, char** argv) {
  Stage stage;
  Stage* first = &stage;
  first->set_up();
  SCENARIO(pool);
  SCENARIO(packaged);
  SCENARIO(promised);
}
