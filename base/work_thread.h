#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <type_traits>

#include "base/loop.h"

namespace gslb {

// A thread for blocking work that must run in order, or must not wait behind libuv's shared pool.
// It belongs to the thread of its `home` loop.
class WorkThread : Pinned {
 public:
  explicit WorkThread(Loop& home);
  // Finishes the work that is queued, without calling back.
  ~WorkThread();

  // Runs `work` on this thread, after all earlier work.
  void post(Task work);

  // The same, and then passes what `work` returned to `done`, on the home loop.
  template <typename Work, typename Done>
  void ask(Work work, Done done) {
    post([this, work = std::move(work), done = std::move(done)]() mutable {
      auto result = std::make_shared<std::invoke_result_t<Work&>>(work());
      home_.post([result = std::move(result), done = std::move(done)]() mutable {
        done(std::move(*result));
      });
    });
  }

 private:
  // Nothing once it is stopping and the queue is empty.
  std::optional<Task> next();

  Inbox home_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> queue_;
  bool stopping_ = false;
  std::thread thread_;  // Last, since it uses the rest.
};

}  // namespace gslb
