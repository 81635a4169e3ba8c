#pragma once

#include <gmock/gmock.h>

#include "tests/kubernetes/manifests.h"
#include "tests/support/admin_client.h"
#include "tests/support/gslbd.h"
#include "tests/support/kube_api_server.h"
#include "tests/support/private_network.h"

namespace gslb::test::kubernetes_tests {

// The real gslbd, for real API servers. A start of one of those is dear, so a test has many steps.
class RealSite : public PrivateNetworkTest {
 protected:
  void SetUp() override;

  static std::string path_of(const Json& object);
  // With its status, as its controller would give it.
  static void create(const KubeApiServer& cluster, const Json& object);
  static void patch(const KubeApiServer& cluster, const Json& object, const std::string& change);
  static void remove(const KubeApiServer& cluster, const Json& object);

  // For a name under gslb.example.com.
  static std::string answer(const std::string& label, const char* type = "A",
                            const char* server = "127.0.0.53");
  void expect_answer(const std::string& label, const std::string& want,
                     const char* type = "A") const;
  // Waits until the cluster's part of the status has that value at `pointer`.
  void expect_status(size_t cluster, const std::string& pointer, const Json& want) const;
  // Throws if it fails.
  std::string gslbctl(Command arguments) const;

  TempFolder folder_;
  AdminClient admin_{"http://127.0.0.1:8053", folder_.path("state")};
  std::optional<Gslbd> gslbd_;
};

}  // namespace gslb::test::kubernetes_tests
