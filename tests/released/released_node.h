#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/fleet_end_to_end/etcd_cluster.h"
#include "tests/support/admin_client.h"
#include "tests/support/gslbd.h"
#include "tests/support/private_network.h"
#include "tests/support/shifted_clock/shifted_clock.h"
#include "tools/mock_region/mock_region.h"

namespace gslb::test {

// The lines of one of the release's files.
std::vector<std::string> released_lines(std::string_view name);

// This build, started on all that the release left behind, on a clock set to a minute later.
class ReleasedNode : public PrivateNetworkTest {
 protected:
  void SetUp() override;

  TempFolder folder_;
  ShiftedClock clock_;
  std::vector<std::unique_ptr<MockRegion>> regions_;
  std::optional<EtcdCluster> etcd_;
  std::optional<Gslbd> gslbd_;
  AdminClient admin_{"http://127.0.0.1:8053", folder_.path("state")};
};

}  // namespace gslb::test
