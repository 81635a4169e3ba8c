#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <stop_token>

namespace gslb::bench {

// Takes a step over and over on a thread of its own, until it throws or this is destroyed.
class Repeater {
 public:
  explicit Repeater(std::function<void()> step)
      : outcome_(std::async(std::launch::async, [step = std::move(step), stop = stop_.get_token()] {
          while (!stop.stop_requested()) step();
        })) {}
  ~Repeater() { stop_.request_stop(); }

  // Throws what the step has thrown, if it has.
  void check() {
    if (outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) outcome_.get();
  }

 private:
  std::stop_source stop_;
  std::future<void> outcome_;
};

}  // namespace gslb::bench
