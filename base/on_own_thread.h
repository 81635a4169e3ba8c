#pragma once

#include <pthread.h>

#include <mutex>
#include <thread>
#include <utility>

#include "base/loop.h"

namespace gslb {

// A worker with a loop to itself, and a thread from when it is first given something to do.
template <typename Worker>
class OnOwnThread : Pinned {
 public:
  template <typename... Args>
  explicit OnOwnThread(const char* name, Args... args)
      : name_(name), worker_(loop_, std::move(args)...) {}
  ~OnOwnThread() {
    if (!thread_.joinable()) return;
    inbox_.post([this] { loop_.stop(); });
    thread_.join();
  }

  template <typename Function>
  void post(Function function) {
    inbox_.post([this, call = std::move(function)] { call(worker_); });
    std::call_once(started_, [this] {
      thread_ = std::thread([this] { loop_.run(); });
      pthread_setname_np(thread_.native_handle(), name_);
    });
  }

 private:
  const char* name_;
  Loop loop_;
  Inbox inbox_{loop_};
  Worker worker_;
  std::once_flag started_;
  std::thread thread_;
};

}  // namespace gslb
