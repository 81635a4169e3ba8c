#include "base/loop.h"

#include <algorithm>

namespace gslb {
namespace {

struct PoolJob {
  uv_work_t request{};
  Task work;
  Task done;
  int* outstanding;
};

uint64_t to_timer_milliseconds(Duration duration) {
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(duration, Duration{})).count();
}

}  // namespace

Loop::Loop() { CHECK(uv_loop_init(&loop_) == 0); }

Loop::~Loop() {
  // Lets close callbacks and abandoned requests finish.
  while (uv_run(&loop_, UV_RUN_DEFAULT) != 0) {
  }
  CHECK(uv_loop_close(&loop_) == 0);
}

void Loop::run() { uv_run(&loop_, UV_RUN_DEFAULT); }

void Loop::stop() { uv_stop(&loop_); }

void Loop::run_in_pool(Task work, Task done) {
  auto* job = new PoolJob{{}, std::move(work), std::move(done), &pool_jobs_};
  job->request.data = job;
  ++pool_jobs_;
  const auto on_pool = [](uv_work_t* request) { static_cast<PoolJob*>(request->data)->work(); };
  const auto on_loop = [](uv_work_t* request, int /*status*/) {
    const std::unique_ptr<PoolJob> finished(static_cast<PoolJob*>(request->data));
    --*finished->outstanding;
    finished->done();
  };
  CHECK(uv_queue_work(&loop_, &job->request, on_pool, on_loop) == 0);
}

void Loop::finish_pool_work() {
  while (pool_jobs_ > 0) uv_run(&loop_, UV_RUN_ONCE);
}

Timer::Timer(Loop& loop, Task on_time)
    : on_time_(std::move(on_time)), handle_(make_handle(uv_timer_init, loop, this)) {}

void Timer::start(Duration delay) { arm(delay, 0s); }

void Timer::repeat(Duration period) { arm(period, period); }

void Timer::stop() { uv_timer_stop(handle_.get()); }

void Timer::arm(Duration delay, Duration period) {
  uv_update_time(handle_->loop);
  // At least a millisecond: in libuv 1.44 a timer that rearms itself with 0 starves all I/O.
  uv_timer_start(
      handle_.get(), [](uv_timer_t* timer) { static_cast<Timer*>(timer->data)->on_time_(); },
      std::max<uint64_t>(to_timer_milliseconds(delay), 1), to_timer_milliseconds(period));
}

Poll::Poll(Loop& loop, int fd, Callback on_ready)
    : on_ready_(std::move(on_ready)), handle_(make_handle(uv_poll_init, loop, this, fd)) {}

void Poll::watch(int events) {
  uv_poll_start(handle_.get(), events, [](uv_poll_t* poll, int status, int ready) {
    static_cast<Poll*>(poll->data)->on_ready_(status, ready);
  });
}

SignalWatch::SignalWatch(Loop& loop, int signal, Task on_signal)
    : on_signal_(std::move(on_signal)), handle_(make_handle(uv_signal_init, loop, this)) {
  const auto deliver = [](uv_signal_t* watch, int /*signal*/) {
    static_cast<SignalWatch*>(watch->data)->on_signal_();
  };
  CHECK(uv_signal_start(handle_.get(), deliver, signal) == 0);
}

Inbox::Inbox(Loop& loop)
    : handle_(make_handle(
          uv_async_init, loop, this,
          +[](uv_async_t* async) { static_cast<Inbox*>(async->data)->run_posted(); })) {}

void Inbox::post(Task task) {
  // Waking under the lock keeps the loop from running the task, and perhaps ending, before we do.
  const std::lock_guard lock(mutex_);
  posted_.push_back(std::move(task));
  uv_async_send(handle_.get());
}

void Inbox::run_posted() {
  std::vector<Task> tasks;
  {
    const std::lock_guard lock(mutex_);
    tasks.swap(posted_);
  }
  for (const Task& task : tasks) task();
}

}  // namespace gslb
