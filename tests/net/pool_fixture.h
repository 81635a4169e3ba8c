#pragma once

#include <optional>

#include "server/net/worker_pool.h"
#include "tests/net/served_zone.h"
#include "tests/support/dns_client.h"
#include "tests/support/must.h"
#include "tests/support/private_network.h"

namespace gslb::test {

// Real workers on real sockets. The test's own thread plays control.
class PoolFixture : public PrivateNetworkTest {
 protected:
  void start(const net::Settings& settings = {.workers = 2},
             const std::shared_ptr<const query::Snapshot>& snapshot = serve_app()) {
    sockets_ = must(net::open_sockets(settings));
    pool_.emplace(control_, sockets_, settings.workers, snapshot);
  }

  bool run_control_until(const std::function<bool()>& condition) {
    return wait_until([&] {
      uv_run(control_.get(), UV_RUN_NOWAIT);
      return condition();
    });
  }

  uint64_t answers_of(std::string_view service, std::string_view endpoint) const {
    const net::AnswerCounts& counts = *pool_->answers();
    const model::Pool& pool = *counts.model().find_service(service)->pool;
    const auto found = std::ranges::find(pool.endpoints, endpoint, &model::Endpoint::name);
    return counts.of(pool, static_cast<model::EndpointId>(found - pool.endpoints.begin()));
  }

  Loop control_;
  net::Sockets sockets_;
  std::optional<net::WorkerPool> pool_;
};

}  // namespace gslb::test
