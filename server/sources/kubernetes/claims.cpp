#include "server/sources/kubernetes/claims.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "server/model/limits.h"
#include "server/model/names.h"

namespace gslb::kubernetes {
namespace {

std::vector<std::string> comma_separated(std::string_view text) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(text, ',')) {
    if (!trim(part).empty()) parts.push_back(model::fold_name(trim(part)));
  }
  return parts;
}

// What they put in each of the object's claims.
Result<Claim> read_annotations(const Annotations& given) {
  if (std::max({given.hostname.size(), given.template_name.size(), given.weight.size(),
                given.families.size()}) > kLongestField) {
    return failure("an annotation is over the limit of {} bytes", kLongestField);
  }
  for (const std::string& name : comma_separated(given.hostname)) {
    const Result<std::string> parsed = model::parse_service_name(name);
    if (!parsed) return failure("gslbd/hostname: {}", parsed.error().message);
  }
  Claim claim{.template_name = model::fold_name(given.template_name)};
  if (!given.weight.empty()) {
    const std::optional<uint64_t> weight = parse_unsigned(given.weight);
    if (!weight || *weight > limit::kWeight) {
      return failure("gslbd/weight: \"{}\" is not a whole number from 0 to {}", given.weight,
                     limit::kWeight);
    }
    claim.weight = static_cast<uint32_t>(*weight);
  }
  const std::vector<std::string> families = comma_separated(given.families);
  if (!families.empty()) claim.families = {};
  for (const std::string& family : families) {
    if (family != "ipv4" && family != "ipv6") {
      return failure("gslbd/families: \"{}\" is not ipv4 or ipv6", family);
    }
    claim.families[static_cast<size_t>(family == "ipv4" ? Family::kIpv4 : Family::kIpv6)] = true;
  }
  return claim;
}

// A host name counts only if there is no address, and then only the first.
Status read_targets(const std::vector<std::string>& targets, Claim& claim) {
  std::set<std::string> addresses;
  std::string host;
  for (const std::string& target : targets) {
    const Result<IpAddress> address = IpAddress::parse(target);
    if (address && is_out_of_reach(*address)) {
      return failure("{} is not an address that clients can reach", target);
    }
    if (address) addresses.insert(address->unmapped().to_string());
    if (!address && host.empty()) host = target;
  }
  claim.addresses.assign(addresses.begin(), addresses.end());
  if (!addresses.empty()) return {};
  const Result<std::string> alias = model::parse_host_name(host);
  if (!alias) return failure("its load balancer: {}", alias.error().message);
  claim.alias = *alias;
  return {};
}

// What both a route's host name and a listener's stand for. Either may be empty, for any.
std::string common_host(const std::string& a, const std::string& b) {
  if (a.empty() || wildcard_covers(a, b)) return b;
  return b.empty() || a == b || wildcard_covers(b, a) ? a : "";
}

class ClaimReader {
 public:
  ClaimReader(const Lists& lists, const Settings& settings)
      : gateways_(*lists[Kind::kGateway]), settings_(settings) {}

  void read(Kind kind, const Object& object) {
    label_ = label_of(kind, object.id);
    const Status current = check_annotations(object.annotations, settings_);
    const bool falls_back = !current && object.earlier;
    const Annotations& annotations = falls_back ? *object.earlier : object.annotations;
    const std::vector<std::string> given = comma_separated(annotations.hostname);
    const std::vector<std::string>& names = given.empty() ? object.hosts : given;
    if (falls_back) {
      report(names, Reason::kInvalid,
             current.error().message + "; its earlier annotations stay in force",
             /*is_skipped=*/false);
    }
    Result<Claim> common = read_annotations(annotations);
    if (!object.flaw.empty()) return report(names, Reason::kInvalid, object.flaw);
    if (!common) return report(names, Reason::kInvalid, common.error().message);
    if (claims_.all.size() + names.size() > kMostNames) {
      return report({}, Reason::kInvalid,
                    fmt::format("a cluster can ask for at most {} names", kMostNames));
    }
    common->object = label_;
    common->in_namespace = namespace_of(object.id);
    if (kind == Kind::kRoute) return read_route(object, names, !given.empty(), *common);
    if (names.empty()) return report({}, Reason::kNoName, kNeedsName);
    for (const std::string& name : names) add(*common, name, object.addresses);
  }

  Claims finish() && { return std::move(claims_); }

 private:
  using TargetsByName = std::map<std::string, std::vector<std::string>>;

  static constexpr const char* kNeedsName = "it names no host; give it gslbd/hostname";

  void report(const std::vector<std::string>& names, Reason reason, const std::string& message,
              bool is_skipped = true) {
    if (names.empty() || claims_.problems.size() > kMostNames) {
      return claims_.problems.push_back({label_, "", reason, message, is_skipped});
    }
    for (const std::string& name : names) {
      // It becomes a metric's label, and Prometheus refuses a whole scrape for one that is not
      // UTF-8.
      const Result<std::string> parsed = model::parse_service_name(name);
      claims_.problems.push_back({label_, parsed ? *parsed : "", reason, message, is_skipped});
    }
  }

  void add(Claim claim, const std::string& name, const std::vector<std::string>& targets) {
    const Result<std::string> parsed = model::parse_service_name(name);
    if (!parsed) return report({name}, Reason::kInvalid, parsed.error().message);
    if (targets.empty()) {
      if (claims_.unaddressed.size() < kMostNames) claims_.unaddressed.emplace(label_, *parsed);
      return report({name}, Reason::kNoAddress, "its load balancer has no address");
    }
    if (const Status usable = read_targets(targets, claim); !usable) {
      return report({name}, Reason::kInvalid, usable.error().message);
    }
    claim.name = *parsed;
    claims_.all.push_back(std::move(claim));
  }

  // The route's names that some listener of the parent takes. The verdict does not say which
  // listeners took a route from elsewhere, but it was not those kept for the Gateway's own
  // namespace.
  static std::set<std::string> hosts_at(const Object& gateway, const Parent& parent,
                                        const Object& route) {
    const std::vector<std::string>& names = route.hosts;
    const bool needs_shared = parent.section.empty() &&
                              namespace_of(route.id) != namespace_of(gateway.id) &&
                              std::ranges::any_of(gateway.listeners, &Listener::is_shared);
    std::set<std::string> hosts;
    for (const Listener& listener : gateway.listeners) {
      if (!parent.section.empty() && parent.section != listener.name) continue;
      if (parent.port != 0 && parent.port != listener.port) continue;
      if (needs_shared && !listener.is_shared) continue;
      if (names.empty()) hosts.insert(listener.host);
      for (const std::string& name : names) hosts.insert(common_host(name, listener.host));
    }
    hosts.erase("");
    return hosts;
  }

  void read_route(const Object& route, const std::vector<std::string>& names, bool are_given,
                  const Claim& common) {
    TargetsByName targets;
    std::string lack = "no Gateway has accepted it";
    for (const Parent& parent : route.parents) {
      const auto found = gateways_.find(parent.gateway);
      if (found == gateways_.end()) {
        lack = fmt::format("its Gateway {} is not in the cluster's list", parent.gateway);
        continue;
      }
      const Object& gateway = *found->second;
      lack.clear();
      // An annotation's names need no listener, since they may be reached through a CNAME.
      for (const std::string& host :
           are_given ? std::set(names.begin(), names.end()) : hosts_at(gateway, parent, route)) {
        std::vector<std::string>& all = targets[host];
        all.insert(all.end(), gateway.addresses.begin(), gateway.addresses.end());
      }
    }
    if (targets.empty() && route.awaits_verdict) claims_.unaddressed.emplace(label_, "");
    if (targets.empty() && !lack.empty()) return report(names, Reason::kNoAddress, lack);
    if (targets.empty() && names.empty()) return report({}, Reason::kNoName, kNeedsName);
    for (const std::string& name : names) {
      const auto stands_for = [&](const auto& one) {
        return !common_host(name, one.first).empty();
      };
      if (targets.contains(name) || std::ranges::any_of(targets, stands_for)) continue;
      report({name}, Reason::kNoAddress, "no listener of its Gateways takes that host name");
    }
    for (const auto& [name, all] : targets) add(common, name, all);
  }

  const Objects& gateways_;
  const Settings& settings_;
  Claims claims_;
  std::string label_;  // Of the object being read.
};

}  // namespace

bool wildcard_covers(std::string_view wildcard, std::string_view name) {
  return wildcard.starts_with("*.") && name.size() >= wildcard.size() &&
         name.ends_with(wildcard.substr(1));
}

Status check_template(const Claim& claim, const Settings& settings) {
  const std::string& name = claim.template_name;
  if (name.empty() || settings.templates.contains(name)) return {};
  std::vector<std::string_view> known;
  for (const auto& [each, service] : settings.templates) known.push_back(each);
  return failure("gslbd/template: there is no template \"{}\"{}", name, did_you_mean(name, known));
}

Status check_annotations(const Annotations& annotations, const Settings& settings) {
  const Result<Claim> claim = read_annotations(annotations);
  return claim ? check_template(*claim, settings) : claim.error();
}

Claims read_claims(const Lists& lists, const Settings& settings) {
  std::vector<std::pair<Kind, const Object*>> objects;
  for (const Kind kind : {Kind::kService, Kind::kIngress, Kind::kRoute}) {
    for (const auto& [id, object] : *lists[kind]) objects.emplace_back(kind, object.get());
  }
  std::ranges::stable_sort(objects, {},
                           [](const auto& one) { return std::string_view(one.second->created); });
  ClaimReader reader(lists, settings);
  for (const auto& [kind, object] : objects) reader.read(kind, *object);
  return std::move(reader).finish();
}

}  // namespace gslb::kubernetes
