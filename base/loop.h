#pragma once

#include <uv.h>

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/time.h"

// Owners of libuv's loop and handles. Each belongs to its loop's thread unless it says otherwise,
// and must be destroyed before its loop. One may be destroyed by its own callback, as the last
// thing that the callback does.
namespace gslb {

using Task = std::function<void()>;

class Loop {
 public:
  Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  // Returns after stop(), or when nothing is left to wait for.
  void run();
  void stop();

  // Runs `work` on libuv's thread pool, and then `done` on this loop.
  void run_in_pool(Task work, Task done);
  // Runs the loop until every such `done` has run. Call it before destroying what they use.
  void finish_pool_work();

  uv_loop_t* get() { return &loop_; }

 private:
  uv_loop_t loop_{};
  int pool_jobs_ = 0;
};

// libuv closes asynchronously, so the close callback frees the handle.
template <typename UvType>
struct CloseHandle {
  void operator()(UvType* handle) const noexcept {
    uv_close(reinterpret_cast<uv_handle_t*>(handle),
             [](uv_handle_t* closed) { delete reinterpret_cast<UvType*>(closed); });
  }
};

template <typename UvType>
using Handle = std::unique_ptr<UvType, CloseHandle<UvType>>;

// Makes a handle with its `uv_*_init` function, and points its `data` at `owner`.
template <typename UvType, typename... Params, typename... Args>
Handle<UvType> make_handle(int (*init)(uv_loop_t*, UvType*, Params...), Loop& loop, void* owner,
                           Args... args) {
  auto handle = std::make_unique<UvType>();
  CHECK(init(loop.get(), handle.get(), args...) == 0);
  handle->data = owner;
  return Handle<UvType>(handle.release());
}

// libuv holds a pointer to each of the classes below.
class Pinned {
 public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
};

class Timer : Pinned {
 public:
  Timer(Loop& loop, Task on_time);

  // Each of these replaces the earlier setting.
  void start(Duration delay);
  void repeat(Duration period);
  void stop();

 private:
  void arm(Duration delay, Duration period);

  Task on_time_;
  Handle<uv_timer_t> handle_;
};

// Watches a descriptor, which must outlive it.
class Poll : Pinned {
 public:
  // `status` is negative when the descriptor has an error; libuv has then stopped watching it.
  using Callback = std::function<void(int status, int events)>;

  Poll(Loop& loop, int fd, Callback on_ready);

  // UV_READABLE, UV_WRITABLE, both, or 0 to pause.
  void watch(int events);

 private:
  Callback on_ready_;
  Handle<uv_poll_t> handle_;
};

class SignalWatch : Pinned {
 public:
  SignalWatch(Loop& loop, int signal, Task on_signal);

 private:
  Task on_signal_;
  Handle<uv_signal_t> handle_;
};

// Lets any thread hand tasks to a loop, which runs them in order. A task must not destroy it.
class Inbox : Pinned {
 public:
  explicit Inbox(Loop& loop);

  void post(Task task);

 private:
  void run_posted();

  std::mutex mutex_;
  std::vector<Task> posted_;
  Handle<uv_async_t> handle_;
};

}  // namespace gslb
