#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "probes/client/prober.h"
#include "tests/support/private_network.h"
#include "tests/support/wait.h"
#include "tools/mock_region/mock_region.h"

namespace gslb::test {

std::unique_ptr<MockRegion> start_mock(const std::string& ip = "127.0.0.1",
                                       const std::optional<MockTls>& tls = {});

// An HTTP check of app.example.com, with a timeout that only a failing test reaches.
probes::Check check_of(const SocketAddress& destination);

// A real prober in a private network, with all that it has reported.
class ProberTest : public PrivateNetworkTest {
 protected:
  ProberTest() { restart_prober(); }

  void restart_prober(size_t concurrency = 256);

  probes::CheckId submit(const probes::Check& check, uint32_t group = 0);
  [[nodiscard]] size_t batch_count() const;
  [[nodiscard]] size_t result_count(probes::CheckId id) const;
  probes::ProbeResult await_result(probes::CheckId id) const;
  // "passed", or "failed: " or "inconclusive: " and the cause.
  std::string probe(const probes::Check& check);

  // Waits for the region's next report, and returns its utilization or its error.
  std::string next_load(const std::string& region);
  [[nodiscard]] size_t load_count(const std::string& region) const;

  probes::Prober& prober() { return *prober_; }

 private:
  mutable std::mutex mutex_;
  std::multimap<probes::CheckId, probes::ProbeResult> results_;
  std::map<std::string, std::vector<std::string>> loads_;
  std::map<std::string, size_t> loads_taken_;
  size_t batches_ = 0;
  probes::CheckId last_id_ = 0;
  std::unique_ptr<probes::Prober> prober_;
};

}  // namespace gslb::test
