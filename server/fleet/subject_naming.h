#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "server/fleet/ballot.h"
#include "server/steering/health.h"

namespace gslb::fleet {

// `address` is an IP address in its standard form, or the name of an alias.
Subject subject_of(std::string_view pool, std::string_view region, std::string_view address);

struct Listing {
  static constexpr steering::TargetId kWithdrawn = UINT32_MAX;

  Subject subject;
  steering::TargetId target = kWithdrawn;
  geo::RegionId region = 0;
};

// Gives this node's targets the names by which a fleet votes on them.
//
// A target has a subject for each of its members, so that nodes agree however each of them probes
// it. If those are too many for a roster it has just one, after what is probed.
class SubjectNaming {
 public:
  explicit SubjectNaming(size_t most_members) : most_members_(most_members) {}

  // What is different since the last call, at a cost that goes with that. A later listing of a
  // subject overrides an earlier one.
  std::vector<Listing> follow(const model::Model& model, const steering::Health& health);

 private:
  struct NamedProbe {
    probes::CheckId check = 0;  // Zero for a target that is not named.
    Subject plain = 0;
    geo::RegionId region = 0;
  };

  [[nodiscard]] bool names_probes() const { return members_ > most_members_; }
  void withdraw_pool(model::PoolId id, const steering::Health& health);
  void list_members_of(const model::Model& model, const model::Pool& pool,
                       std::span<const steering::Member> members);
  void list_probe(const model::Pool& pool, const steering::Member& member, probes::CheckId check);
  void withdraw_probe(steering::TargetId target);

  size_t most_members_;
  size_t members_ = 0;
  std::vector<std::string> regions_;
  ChunkedVector<steering::PoolHealth> pools_;  // As of the last call.
  std::vector<Listing> listings_;              // Of the call in hand.

  // While members are named.
  std::vector<std::vector<Subject>> by_pool_;
  // While probes are.
  std::vector<NamedProbe> by_target_;
  std::unordered_map<Subject, std::vector<steering::TargetId>> by_plain_subject_;
};

}  // namespace gslb::fleet
