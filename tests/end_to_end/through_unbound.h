#pragma once

#include "tests/end_to_end/three_regions.h"
#include "tests/support/peers.h"

namespace gslb::test {

inline constexpr const char* kParent = "127.0.0.2";
inline constexpr const char* kResolver = "127.0.0.3";

// The zone is delegated to gslbd by a parent on NSD, and clients reach it through Unbound.
class ThroughUnbound : public ThreeRegions {
 protected:
  void SetUp() override {
    ThreeRegions::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    CANNOT_RUN_UNLESS(have_peers(), kNoPeers);
    const std::string delegation = fmt::format(
        "gslb.example.com. 300 NS ns1.gslb.example.com.\nns1.gslb.example.com. 300 A {}\n",
        kNameserver);
    parent_.emplace(kParent, std::vector{root_zone(kParent, delegation)});
    resolver_.emplace(kResolver, kParent);
  }

  static std::string resolve(Question question) {
    question.recurse = true;
    return ask(kResolver, question).summary();
  }

  std::optional<Nsd> parent_;
  std::optional<Unbound> resolver_;
};

}  // namespace gslb::test
