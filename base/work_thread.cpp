#include "base/work_thread.h"

namespace gslb {

WorkThread::WorkThread(Loop& home)
    : home_(home), thread_([this] {
        while (const std::optional<Task> work = next()) (*work)();
      }) {}

WorkThread::~WorkThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void WorkThread::post(Task work) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(work));
  }
  changed_.notify_one();
}

std::optional<Task> WorkThread::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
  if (queue_.empty()) return std::nullopt;
  Task work = std::move(queue_.front());
  queue_.pop_front();
  return work;
}

}  // namespace gslb
