#include "server/sources/kubernetes/inventory.h"

#include <algorithm>
#include <set>
#include <utility>

namespace gslb::kubernetes {
namespace {

// What to keep of `object`. A slip in an annotation must not take a live endpoint away.
std::shared_ptr<const Object> successor_of(const std::shared_ptr<const Object>& was,
                                           std::shared_ptr<const Object> object,
                                           const Settings& settings) {
  if (*object == *was) return was;
  if (check_annotations(object->annotations, settings)) return object;
  auto marked = std::make_shared<Object>(*object);
  marked->earlier = check_annotations(was->annotations, settings) ? was->annotations : was->earlier;
  if (*marked == *was) return was;
  return marked;
}

std::set<std::string_view> names_in(const Claims& claims) {
  std::set<std::string_view> names;
  for (const Claim& claim : claims.all) names.insert(claim.name);
  return names;
}

}  // namespace

void Inventory::reconfigure(const Connection& connection) {
  for (const Kind kind : kKinds) {
    if (connection.kinds[kind] != Interest::kNone) continue;
    lists_[kind] = Objects();
    links_[kind] = {};
  }
  server_ = connection.server;
  are_claims_outdated_ = true;
}

void Inventory::take(const Update& update, const Settings& settings, Time now) {
  const Kind kind = update.kind;
  if (const auto* link = std::get_if<Link>(&update.news)) {
    links_[kind] = *link;
  } else if (const auto* listed = std::get_if<Listed>(&update.news)) {
    replace(kind, *listed->objects, settings, now);
  } else if (const auto* changed = std::get_if<Put>(&update.news)) {
    put(kind, changed->object, settings);
  } else {
    remove(kind, std::get<Removed>(update.news).id);
  }
}

void Inventory::replace(Kind kind, Objects objects, const Settings& settings, Time now) {
  if (!std::exchange(is_known_, true)) has_changed_ = true;
  for (auto& [id, object] : objects) {
    const auto was = lists_[kind]->find(id);
    if (was != lists_[kind]->end()) object = successor_of(was->second, object, settings);
  }
  if (objects == *lists_[kind]) return;

  refresh_claims(settings, now);
  lists_[kind] = std::move(objects);
  are_claims_outdated_ = true;
  refresh_claims(settings, now, /*is_after_list=*/true);
}

void Inventory::put(Kind kind, const std::shared_ptr<const Object>& object,
                    const Settings& settings) {
  ++events_[kind];
  const auto was = lists_[kind]->find(object->id);
  const bool is_new = was == lists_[kind]->end();
  // The next list fails for that reason, and says so.
  if (is_new && lists_[kind]->size() >= kMostObjects) return;
  auto next = is_new ? object : successor_of(was->second, object, settings);
  if (!is_new && next == was->second) return;
  lists_[kind].edit()[object->id] = std::move(next);
  are_claims_outdated_ = true;
}

void Inventory::remove(Kind kind, const std::string& id) {
  ++events_[kind];
  const auto is_its = [label = label_of(kind, id)](const Claim& one) {
    return one.object == label;
  };
  forget_missing([&](const std::string& /*name*/, const Missing& missing) {
    return std::ranges::all_of(missing.claims, is_its);
  });
  if (!lists_[kind]->contains(id)) return;
  lists_[kind].edit().erase(id);
  are_claims_outdated_ = true;
}

void Inventory::release() {
  forget_missing([](const std::string& /*name*/, const Missing& /*missing*/) { return true; });
}

// Some ingress controllers empty every status while they restart, and their load balancer goes on.
void Inventory::refresh_claims(const Settings& settings, Time now, bool is_after_list) {
  if (!std::exchange(are_claims_outdated_, false)) return;
  const CopyOnWrite<Claims> before = std::exchange(claims_, read_claims(lists_, settings));
  has_changed_ = true;
  if (!is_after_list && missing_->empty() && claims_->unaddressed.empty()) return;
  const std::set<std::string_view> claimed = names_in(*claims_);
  forget_missing([&](const std::string& name, const Missing&) { return claimed.contains(name); });
  for (const Claim& claim : before->all) {
    if (claimed.contains(claim.name)) continue;
    const bool is_unaddressed = claims_->unaddressed.contains({claim.object, claim.name}) ||
                                claims_->unaddressed.contains({claim.object, ""});
    if (!is_after_list && !is_unaddressed) continue;
    Missing& missing = missing_.edit()[claim.name];
    missing.claims.push_back(claim);
    missing.since = now;
    missing.is_retained = missing.is_retained || is_unaddressed;
  }
}

void Inventory::forget_missing(
    const std::function<bool(const std::string&, const Missing&)>& is_over) {
  const auto goes = [&](const auto& entry) { return is_over(entry.first, entry.second); };
  if (std::ranges::none_of(*missing_, goes)) return;
  std::erase_if(missing_.edit(), goes);
  has_changed_ = true;
}

bool Inventory::settle(const Settings& settings, const Witness& witness, Time now) {
  refresh_claims(settings, now);
  forget_missing([&](const std::string& name, const Missing& missing) {
    return now >= missing.since + settings.retain_for || witness(name) != Evidence::kPassing;
  });
  judge(witness, now);
  return std::exchange(has_changed_, false);
}

// Each kind is listed by itself, and a rebuilt cluster may lose less than half with each list.
void Inventory::judge(const Witness& witness, Time now) {
  if (std::ranges::all_of(*missing_, [](const auto& entry) { return entry.second.is_retained; }))
    return;

  size_t staying = 0;
  for (const std::string_view name : names_in(*claims_)) {
    staying += witness(std::string(name)) != Evidence::kNotServed ? 1 : 0;
  }
  if (missing_->size() > staying) {
    for (auto& [name, missing] : missing_.edit()) missing.is_retained = true;
    has_changed_ = true;
    return;
  }
  const bool awaits_list = std::ranges::any_of(
      kKinds, [&](Kind kind) { return !links_[kind].is_current && !lists_[kind]->empty(); });
  forget_missing([&](const std::string& /*name*/, const Missing& missing) {
    return !missing.is_retained && (!awaits_list || now >= missing.since + kVerdictPatience);
  });
}

}  // namespace gslb::kubernetes
