#include "server/fleet/subject_naming.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "base/hash.h"

namespace gslb::fleet {
namespace {

std::span<const steering::Member> members_in(const ChunkedVector<steering::PoolHealth>& pools,
                                             size_t id) {
  if (id >= pools.size() || !pools[id].members) return {};
  return *pools[id].members;
}

// Without headers and files, which may hold secrets and differ from node to node.
Subject plain_subject_of(probes::Check check) {
  check.probe.request.headers.clear();
  if (check.probe.request.tls) check.probe.request.tls.emplace();
  return probes::identify(check);
}

}  // namespace

Subject subject_of(std::string_view pool, std::string_view region, std::string_view address) {
  return mix(mix(stable_hash(pool) + stable_hash(region) * 3) ^ stable_hash(address));
}

std::vector<Listing> SubjectNaming::follow(const model::Model& model,
                                           const steering::Health& health) {
  // The Engine gives a pool new members whenever the pool changes, or comes into use.
  std::vector<model::PoolId> changed;
  const bool named_probes = names_probes();
  health.pools.for_each_unshared(pools_, [&](model::PoolId id) {
    const auto had = members_in(pools_, id);
    const auto has = members_in(health.pools, id);
    if (had.data() == has.data()) return;
    changed.push_back(id);
    members_ = members_ + has.size() - had.size();
  });

  if (names_probes() != named_probes ||
      !std::ranges::equal(regions_, model.regions, {}, {}, &model::Region::name)) {
    regions_.clear();
    for (const model::Region& region : model.regions) regions_.push_back(region.name);
    for (steering::TargetId id = 0; id < by_target_.size(); ++id) withdraw_probe(id);
    changed.resize(health.pools.size());
    std::iota(changed.begin(), changed.end(), 0);
  }

  by_pool_.resize(health.pools.size());
  by_target_.resize(names_probes() ? health.targets.size() : 0);
  for (const model::PoolId id : changed) withdraw_pool(id, health);
  for (const model::PoolId id : changed) {
    const auto members = members_in(health.pools, id);
    if (members.empty()) continue;
    if (!names_probes()) {
      list_members_of(model, model.pools[id], members);
      continue;
    }
    for (const steering::Member& member : members) {
      list_probe(model.pools[id], member, health.target(member).check);
    }
  }
  pools_ = health.pools;
  return std::exchange(listings_, {});
}

void SubjectNaming::withdraw_pool(model::PoolId id, const steering::Health& health) {
  for (const Subject subject : std::exchange(by_pool_[id], {})) listings_.push_back({subject});
  if (!names_probes()) return;
  for (const steering::Member& member : members_in(pools_, id)) {
    const bool has_gone = by_target_[member.target].check != health.target(member).check;
    if (has_gone) withdraw_probe(member.target);
  }
}

// A whole endpoint goes by its lowest address, so that it matches however another node probes it.
// Endpoints that share an address, and so one of the subjects taken, are told apart by name.
void SubjectNaming::list_members_of(const model::Model& model, const model::Pool& pool,
                                    std::span<const steering::Member> members) {
  const std::string label = pool.label();
  std::unordered_set<Subject> taken;
  by_pool_[pool.id].reserve(members.size());
  for (const steering::Member& member : members) {
    const model::Endpoint& endpoint = pool.endpoints[member.endpoint];
    std::optional<IpAddress> address = member.address(pool);
    if (!address && !endpoint.addresses.empty()) address = std::ranges::min(endpoint.addresses);
    const std::string& region = model.regions[endpoint.region].name;
    std::string place = address ? address->to_string() : endpoint.cname;
    if (member.probe > 0) place += " #" + std::to_string(member.probe);
    Subject subject = subject_of(label, region, place);
    if (!taken.insert(subject).second) {
      subject = subject_of(label, region + "/" + endpoint.name, place);
    }
    by_pool_[pool.id].push_back(subject);
    listings_.push_back({subject, member.target, endpoint.region});
  }
}

// Probes that have the same plain subject go by all of their settings.
void SubjectNaming::list_probe(const model::Pool& pool, const steering::Member& member,
                               probes::CheckId check) {
  NamedProbe& probe = by_target_[member.target];
  if (probe.check == check) return;
  probe = {check, plain_subject_of(steering::check_of(pool, member)),
           pool.endpoints[member.endpoint].region};
  std::vector<steering::TargetId>& alike = by_plain_subject_[probe.plain];
  if (alike.size() == 1) {
    const NamedProbe& other = by_target_[alike.front()];
    listings_.push_back({other.plain});
    listings_.push_back({other.check, alike.front(), other.region});
  }
  listings_.push_back({alike.empty() ? probe.plain : check, member.target, probe.region});
  alike.push_back(member.target);
}

void SubjectNaming::withdraw_probe(steering::TargetId target) {
  const NamedProbe probe = std::exchange(by_target_[target], {});
  if (probe.check == 0) return;
  std::vector<steering::TargetId>& alike = by_plain_subject_.at(probe.plain);
  std::erase(alike, target);
  listings_.push_back({alike.empty() ? probe.plain : probe.check});
  if (alike.empty()) {
    by_plain_subject_.erase(probe.plain);
  } else if (alike.size() == 1) {
    const NamedProbe& other = by_target_[alike.front()];
    listings_.push_back({other.check});
    listings_.push_back({other.plain, alike.front(), other.region});
  }
}

}  // namespace gslb::fleet
