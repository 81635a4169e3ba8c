#pragma once

#include <gtest/gtest.h>

#include "tests/support/cannot_run.h"
#include "tests/support/network_namespace.h"

namespace gslb::test {

// The fixture of every test that opens a socket. It enters the network on construction, so the
// members of a derived fixture are made inside it. A derived SetUp calls this one first, and
// returns if `IsSkipped() || HasFatalFailure()`.
class PrivateNetworkTest : public ::testing::Test {
 protected:
  void SetUp() override { CANNOT_RUN_UNLESS(entered_, entered_.error().message); }

 private:
  Status entered_ = enter_private_network();
};

}  // namespace gslb::test
