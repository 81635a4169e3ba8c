#pragma once

#include "base/loop.h"
#include "server/net/answerer.h"
#include "server/net/sockets.h"
#include "tests/net/served_zone.h"
#include "tests/support/dns_client.h"
#include "tests/support/must.h"
#include "tests/support/private_network.h"

namespace gslb::test {

// The parts of a worker, on the test's own thread: the test decides when the loop turns.
class LoneWorker : public PrivateNetworkTest {
 protected:
  static std::shared_ptr<const net::Orders> app_orders(bool shed_load = true) {
    const std::shared_ptr<const query::Snapshot> snapshot = serve_app();
    return std::make_shared<net::Orders>(
        net::Orders{snapshot, std::make_shared<net::AnswerCounts>(snapshot->catalog->model, 1),
                    nullptr, shed_load});
  }

  void run_once() { uv_run(loop_.get(), UV_RUN_NOWAIT); }

  bool run_until(const std::function<bool()>& condition) {
    return wait_until([&] {
      run_once();
      return condition();
    });
  }

  [[nodiscard]] net::TrafficCounts traffic() const {
    net::TrafficCounts counts;
    answerer_.add_traffic_to(counts);
    return counts;
  }

  net::Answerer answerer_{0, app_orders()};
  net::Sockets sockets_;
  Loop loop_;
};

}  // namespace gslb::test
