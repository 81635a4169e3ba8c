#include "zones/key_schedule.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

namespace gslb {
namespace {

struct PublishedKey {
  [[nodiscard]] bool is_active() const { return state == KeyState::kActive; }
  [[nodiscard]] bool is_entry_point() const { return key->public_key().is_entry_point(); }
  [[nodiscard]] bool is_revoked() const { return key->public_key().is_revoked(); }

  std::shared_ptr<const SigningKey> key;
  KeyState state;
  bool may_be_announced;
};

PublishedKey key_at(const StoredKey& stored, Time now) {
  const KeyTiming& timing = stored.timing;
  PublishedKey key{
      stored.key, timing.state_at(now),
      (timing.sync_publish == kNever || timing.sync_publish <= now) && now < timing.sync_remove};
  if (key.is_revoked() && key.state != KeyState::kUnused) key.state = KeyState::kRetired;
  return key;
}

// Every published algorithm must sign everything (RFC 4035 §2.2), so each has its own signers. If
// none of its keys is active, as in a change of algorithm, the next best stand in.
void assign_roles(std::span<const PublishedKey> of_one_algorithm, KeyRoles& roles) {
  const auto unfitness = [](const PublishedKey& key) {
    return std::tuple(key.is_revoked(), !key.is_active(), key.is_entry_point());
  };
  const auto best = unfitness(*std::ranges::min_element(of_one_algorithm, {}, unfitness));
  const bool has_entry_point = std::ranges::any_of(of_one_algorithm, &PublishedKey::is_entry_point);

  for (const PublishedKey& key : of_one_algorithm) {
    roles.published.push_back(key.key);
    roles.ttl = std::min(roles.ttl, key.key->public_key().ttl);
    if (unfitness(key) == best) roles.data_signers.add(key.key);
    if (has_entry_point && !key.is_entry_point()) continue;
    roles.key_signers.add(key.key);
    if (key.state == KeyState::kRetired) continue;
    roles.for_parent.push_back(key.key);
    if (key.may_be_announced) roles.announced.push_back(key.key);
  }
}

std::optional<KeyRoles> roles_at(std::span<const StoredKey> keys, Time now) {
  std::map<KeyAlgorithm, std::vector<PublishedKey>> by_algorithm;
  bool any_active = false;
  for (const StoredKey& stored : keys) {
    const PublishedKey key = key_at(stored, now);
    if (key.state == KeyState::kUnused) continue;
    by_algorithm[key.key->public_key().algorithm()].push_back(key);
    any_active = any_active || key.is_active();
  }
  if (!any_active) return std::nullopt;
  KeyRoles roles{.from = now, .ttl = INT32_MAX};
  for (const auto& [algorithm, published] : by_algorithm) assign_roles(published, roles);
  return roles;
}

// Each with a key that names it.
std::map<Time, const StoredKey*> dates_after(std::span<const StoredKey> keys, Time now) {
  std::map<Time, const StoredKey*> dates;
  for (const StoredKey& key : keys) {
    const KeyTiming& timing = key.timing;
    for (const Time date : {timing.publish, timing.activate, timing.inactive, timing.remove,
                            timing.sync_publish, timing.sync_remove}) {
      if (date > now && date != kNever) dates.emplace(date, &key);
    }
  }
  return dates;
}

}  // namespace

Result<KeySchedule> KeySchedule::make(std::span<const StoredKey> keys, Time now,
                                      Diagnostics& diagnostics) {
  if (keys.size() > kMaxKeys) {
    return failure("there are {} keys, and the limit is {}; move the unused ones away", keys.size(),
                   kMaxKeys);
  }
  std::optional<KeyRoles> first = roles_at(keys, now);
  if (!first) return failure("none of the keys is active");

  KeySchedule schedule;
  schedule.periods_.push_back(std::move(*first));
  for (const auto& [date, key] : dates_after(keys, now)) {
    if (auto roles = roles_at(keys, date)) {
      schedule.periods_.push_back(std::move(*roles));
      continue;
    }
    diagnostics.warning({key->private_path()},
                        fmt::format("no key is active from {}; the keys will sign on, but a reload "
                                    "or restart after that will be refused",
                                    format_rfc3339(date)));
  }
  return schedule;
}

const KeyRoles& KeySchedule::at(Time now) const {
  return *(
      std::ranges::upper_bound(periods_.begin() + 1, periods_.end(), now, {}, &KeyRoles::from) - 1);
}

Time KeySchedule::next_change(Time now) const {
  const KeyRoles& current = at(now);
  return &current == &periods_.back() ? kNever : (&current + 1)->from;
}

}  // namespace gslb
