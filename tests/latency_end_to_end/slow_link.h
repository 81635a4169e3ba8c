#pragma once

#include <array>
#include <atomic>
#include <thread>

#include "base/file.h"
#include "base/time.h"
#include "tests/support/veth_link.h"

namespace gslb::test::latency_end_to_end_tests {

bool have_tun();

// A second private network, in which 203.0.113.1 to .3 are each a round trip of their own away from
// `client` in this one. A thread holds the packets back, since not every kernel has netem.
class SlowLink {
 public:
  using RoundTrips = std::array<Duration, 3>;

  SlowLink(const std::string& client, RoundTrips round_trips);
  ~SlowLink();

  void set_round_trips(RoundTrips round_trips);
  void on_far_side(const std::function<void()>& work) const { networks_.on_far_side(work); }

 private:
  void relay();

  VethLink networks_;
  FileDescriptor near_;
  FileDescriptor far_;
  std::array<std::atomic<Duration>, 3> round_trips_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace gslb::test::latency_end_to_end_tests
