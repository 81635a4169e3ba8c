#include "zones/dnssec/key_schedule.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "zones/dnssec/key_succession.h"

namespace gslb::zones {
namespace {

// A key at one moment.
struct PublishedKey {
  [[nodiscard]] const PublicKey& half() const { return key->public_key(); }
  [[nodiscard]] bool is_active() const { return state == KeyState::kActive; }
  [[nodiscard]] bool is_entry_point() const {
    return half().is_entry_point() && !half().is_revoked();
  }
  // Until there is such a key, the parent's DS record may be that of a key without the SEP flag.
  [[nodiscard]] bool is_in_charge() const {
    return is_entry_point() && state != KeyState::kStandby && !is_overdue;
  }

  std::shared_ptr<const SigningKey> key;
  KeyState state;
  bool is_overdue;  // It stays only for want of a successor.
  bool is_for_data;
  bool wants_ds;
  bool wants_cds;
  bool is_fresh;  // Caches may not have it, or its signatures, yet.
  std::pair<Time, Time> seniority;
};

using PublishedKeys = std::vector<PublishedKey>;

PublishedKey key_at(const StoredKey& stored, const KeyTiming& timing, Time now,
                    Duration cache_time) {
  PublishedKey key{.key = timing.revoke <= now ? stored.key->revoked() : stored.key,
                   .state = timing.state_at(now),
                   .is_overdue = std::min(stored.timing.revoke, stored.timing.remove) <= now,
                   .seniority = {timing.published_at(), timing.activate}};
  if (const std::optional<PolicyState>& policy = stored.policy) {
    key.is_for_data = policy->is_for_data;
    key.wants_ds = policy->has_cds || !policy->is_leaving;
    key.wants_cds = policy->has_cds;
    return key;
  }
  key.is_for_data = !key.half().is_entry_point();
  key.wants_ds = key.state != KeyState::kRetired;
  key.wants_cds = key.wants_ds && !key.is_overdue && now < timing.sync_remove &&
                  (timing.sync_publish == kNever || timing.sync_publish <= now);
  key.is_fresh = timing.published_at() > now - cache_time;
  return key;
}

// Every published algorithm must sign everything (RFC 4035 §2.2), so each has its own signers. If
// none of its keys is active, as in a change of algorithm, the next best stand in.
void assign_signers(const PublishedKeys& of_one_algorithm, KeyRoles& roles) {
  const auto unfitness = [](const PublishedKey& key) {
    return std::tuple(key.half().is_revoked(), !key.is_active(), !key.is_for_data);
  };
  const auto best = unfitness(*std::ranges::min_element(of_one_algorithm, {}, unfitness));
  const bool has_head = std::ranges::any_of(of_one_algorithm, &PublishedKey::is_in_charge);

  for (const PublishedKey& key : of_one_algorithm) {
    roles.published.push_back(key.key);
    roles.ttl = std::min(roles.ttl, key.half().ttl);
    if (unfitness(key) == best) roles.data_signers.add(key.key);
    // A revocation counts only if the key itself signs it (RFC 5011 §2.1). An overdue key stays for
    // the sake of a DS record, whatever its flags.
    if (key.is_entry_point() || key.half().is_revoked() || key.is_overdue || !has_head)
      roles.key_signers.add(key.key);
  }
}

// Those that a DS record may point to. A key without the SEP flag is one only where no key with it
// serves its algorithm, or has taken over the zone.
PublishedKeys ds_candidates(const PublishedKeys& all) {
  PublishedKeys candidates;
  std::ranges::copy_if(all, std::back_inserter(candidates), [&](const PublishedKey& key) {
    const auto displaces = [&](const PublishedKey& other) {
      return other.is_in_charge() ||
             (other.is_entry_point() && other.half().algorithm() == key.half().algorithm());
    };
    return key.is_entry_point() ||
           (!key.half().is_revoked() && std::ranges::none_of(all, displaces));
  });
  return candidates;
}

// A parent that scans acts at once. So it must not hear of a fresh key that brings an algorithm
// (RFC 6781 §4.1.4), or that would take the place of an older key instead of joining it.
bool must_wait(const PublishedKey& key, const PublishedKeys& candidates) {
  return key.is_fresh && std::ranges::any_of(candidates, [&](const PublishedKey& other) {
           return other.seniority < key.seniority &&
                  (!other.wants_cds || other.half().algorithm() != key.half().algorithm());
         });
}

void assign_ds(const PublishedKeys& candidates, KeyRoles& roles) {
  // The parent is never advised to have none.
  const bool any_wants_ds = std::ranges::any_of(candidates, &PublishedKey::wants_ds);
  for (const PublishedKey& key : candidates) {
    if (key.wants_ds || !any_wants_ds) roles.for_parent.push_back(key.key);
    if (key.wants_cds && !must_wait(key, candidates)) roles.announced.push_back(key.key);
  }
}

std::optional<KeyRoles> roles_at(std::span<const StoredKey> keys, Time now, Duration cache_time) {
  PublishedKeys all;
  std::map<KeyAlgorithm, PublishedKeys> by_algorithm;
  for (const StoredKey& stored : keys) {
    const PublishedKey key = key_at(stored, timing_in_force(stored, keys), now, cache_time);
    if (key.state == KeyState::kUnused) continue;
    all.push_back(key);
    by_algorithm[key.half().algorithm()].push_back(key);
  }
  if (std::ranges::none_of(all, &PublishedKey::is_active)) return std::nullopt;
  KeyRoles roles{.from = now, .ttl = INT32_MAX};
  for (const auto& [algorithm, published] : by_algorithm) assign_signers(published, roles);
  assign_ds(ds_candidates(all), roles);
  return roles;
}

// Each with a key that names it.
std::map<Time, const StoredKey*> dates_after(std::span<const StoredKey> keys, Time now) {
  std::map<Time, const StoredKey*> dates;
  for (const StoredKey& key : keys) {
    for (const KeyTiming& timing : {key.timing, timing_in_force(key, keys)}) {
      for (const Time date : {timing.publish, timing.activate, timing.revoke, timing.inactive,
                              timing.remove, timing.sync_publish, timing.sync_remove}) {
        if (date > now && date != kNever) dates.emplace(date, &key);
      }
    }
  }
  return dates;
}

bool are_alike(const KeyRoles& a, const KeyRoles& b) {
  const auto same = [](const SigningKeys& some, const SigningKeys& others) {
    return std::ranges::equal(some, others, [](const auto& one, const auto& other) {
      return one->public_key().rdata == other->public_key().rdata;
    });
  };
  return same(a.published, b.published) && same(a.for_parent, b.for_parent) &&
         same(a.announced, b.announced) && same(a.key_signers.keys(), b.key_signers.keys()) &&
         same(a.data_signers.keys(), b.data_signers.keys());
}

}  // namespace

Result<KeySchedule> KeySchedule::make(std::span<const StoredKey> keys, Time now,
                                      Diagnostics& diagnostics) {
  if (keys.size() > kMaxKeys) {
    return failure("there are {} keys, and the limit is {}; move the unused ones away", keys.size(),
                   kMaxKeys);
  }
  if (!roles_at(keys, now, 0s)) return failure("none of the keys is active");
  warn_of_missing_successors(keys, now, diagnostics);
  for (const auto& [date, key] : dates_after(keys, now)) {
    if (roles_at(keys, date, 0s)) continue;
    diagnostics.warning({key->private_path()},
                        fmt::format("no key is active from {}; the keys will sign on, but a reload "
                                    "or restart after that will be refused",
                                    format_rfc3339(date)));
  }
  KeySchedule schedule;
  schedule.keys_.assign(keys.begin(), keys.end());
  schedule.plan(now, 0s);
  return schedule;
}

void KeySchedule::set_longest_ttl(Duration ttl) { plan(periods_.front().from, ttl); }

void KeySchedule::plan(Time now, Duration cache_time) {
  for (const StoredKey& key : keys_) {
    cache_time = std::max<Duration>(cache_time, std::chrono::seconds(key.key->public_key().ttl));
  }
  std::map<Time, const StoredKey*> dates = dates_after(keys_, now);
  for (const StoredKey& key : keys_) {
    const Time published = key.timing.published_at();
    if (published != kNever && published + cache_time > now) dates[published + cache_time] = &key;
  }
  periods_ = {*roles_at(keys_, now, cache_time)};
  for (const auto& [date, key] : dates) {
    std::optional<KeyRoles> roles = roles_at(keys_, date, cache_time);
    if (roles && !are_alike(*roles, periods_.back())) periods_.push_back(std::move(*roles));
  }
}

const KeyRoles& KeySchedule::at(Time now) const {
  return *(
      std::ranges::upper_bound(periods_.begin() + 1, periods_.end(), now, {}, &KeyRoles::from) - 1);
}

Time KeySchedule::next_change(Time now) const {
  const KeyRoles& current = at(now);
  return &current == &periods_.back() ? kNever : (&current + 1)->from;
}

}  // namespace gslb::zones
