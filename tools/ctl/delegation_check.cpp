#include "tools/ctl/delegation_check.h"

#include <algorithm>

#include "base/text.h"
#include "server/query/protocol.h"
#include "tools/ctl/delegation_queries.h"
#include "zones/dnssec/key_schedule.h"
#include "zones/wire/rdata.h"

namespace gslb::ctl {
namespace {

std::string say_all(const Answers& answers) {
  return answers.empty() ? "none" : join(std::vector(answers.begin(), answers.end()), ", ");
}

std::string say_referral(const Referral& referral) {
  Answers servers;
  for (const auto& [name, glue] : referral) {
    servers.insert(glue.empty() ? name : fmt::format("{} ({})", name, say_all(glue)));
  }
  return say_all(servers);
}

class DelegationCheck {
 public:
  DelegationCheck(const insight::ServerState& state, const zones::Zone& zone,
                  const SocketAddress& resolver)
      : state_(state), zone_(zone), resolver_(resolver) {}

  Json run(bool ask_servers) && {
    check_ds();
    const bool resolves = compare(zones::RecordType::kSoa, "warning");
    if (resolves) compare(zones::RecordType::kNs, "failed");
    if (resolves || ask_servers) check_nameservers(ask_servers);
    if (!resolves) return std::move(findings_);
    for (const model::Service& service : state_.model->services) {
      const zones::Name name = *zones::Name::parse(service.name);
      if (state_.catalog->zones.find(name) != &zone_) continue;
      check_service(name, service);
      break;
    }
    return std::move(findings_);
  }

 private:
  void note(const std::string& check, const char* result, const std::string& detail) {
    findings_.push_back({{"check", check}, {"result", result}, {"detail", detail}});
  }

  [[nodiscard]] Result<Answers> resolve(zones::NameView name, zones::RecordType type) const {
    return answers_in(ask_server(resolver_, name, type, Asking::kResolver), type);
  }

  [[nodiscard]] Answers configured(zones::NameView name, zones::RecordType type) const {
    auto found = answers_in(insight::ask_responder(state_.snapshot(), name, type), type);
    return found ? *std::move(found) : Answers();
  }

  [[nodiscard]] Answers configured_addresses(zones::NameView name) const {
    Answers addresses;
    for (const Family family : kFamilies)
      addresses.merge(configured(name, zones::address_type(family)));
    return addresses;
  }

  // Returns whether the resolver has such records at all. An SOA may be an older one, from its
  // cache.
  bool compare(zones::RecordType type, const char* if_different) {
    const std::string check = fmt::format("{} {}", zone_.origin().to_string(), to_string(type));
    const auto found = resolve(zone_.origin(), type);
    if (!found) {
      note(check, "failed", found.error().message);
      return false;
    }
    const Answers ours = configured(zone_.origin(), type);
    if (*found == ours) {
      note(check, "ok", say_all(ours));
    } else {
      note(check, if_different,
           fmt::format("the resolver has {}, but the configuration has {}", say_all(*found),
                       say_all(ours)));
    }
    return true;
  }

  // With checking disabled, so that a resolver shows even a DS record that breaks the zone.
  void check_ds() {
    const std::string check = zone_.origin().to_string() + " DS";
    const auto found = answers_in(ask_server(resolver_, zone_.origin(), zones::RecordType::kDs,
                                             Asking::kResolverWithoutValidation),
                                  zones::RecordType::kDs);
    if (zone_.keys() == nullptr) {
      if (found) note(check, "failed", "the parent has a DS record, but the zone is not signed");
    } else if (!found) {
      note(check, "warning", found.error().message + ", so nobody validates the zone yet");
    } else if (std::ranges::any_of(
                   *found, [this](const std::string& ds) { return leads_to_our_key(ds); })) {
      note(check, "ok", say_all(*found));
    } else {
      note(check, "failed", "none of these is of a key of the zone: " + say_all(*found));
    }
  }

  // Of a digest other than our SHA-256, only the key's tag and algorithm are compared.
  [[nodiscard]] bool leads_to_our_key(const std::string& ds) const {
    return std::ranges::any_of(
        zone_.keys()->at(wall_now()).key_signers.keys(), [&](const auto& key) {
          const std::string ours = to_lower(key->public_key().ds_text());
          const std::string head =
              fmt::format("{} {} ", key->tag(), static_cast<int>(key->public_key().algorithm()));
          return ds == ours || (ds.starts_with(head) && !ds.starts_with(head + "2 "));
        });
  }

  void check_nameservers(bool ask_servers) {
    const Referral delegated = ask_servers ? check_parent() : Referral();
    const Answers ours = configured(zone_.origin(), zones::RecordType::kNs);
    Answers servers = ours;
    for (const auto& [server, glue] : delegated) servers.insert(server);

    for (const std::string& server : servers) {
      const auto name = zones::Name::parse(server);
      if (!name) continue;
      Answers addresses = find_nameserver(*name);
      if (!ask_servers) continue;
      const Answers written = configured_addresses(*name);
      const Answers own = written.empty() ? addresses : written;
      addresses.insert(own.begin(), own.end());
      if (const auto listed = delegated.find(server); listed != delegated.end()) {
        if (!ours.contains(server)) note(server, "warning", "only the parent lists it");
        check_glue(*name, listed->second, own);
        addresses.insert(listed->second.begin(), listed->second.end());
        if (addresses.empty()) note(server, "failed", "lame: it has no address");
      } else if (!delegated.empty()) {
        note(server, "warning", "only the zone lists it, so resolvers may never ask it");
      }
      for (const std::string& address : addresses) check_authority(server, address, ours);
    }
  }

  // Returns all that any of the parent's servers lists, since resolvers may ask any.
  Referral check_parent() {
    if (zone_.origin().is_root()) return {};
    const std::string check = zone_.origin().to_string() + " at the parent";
    const auto replies = ask_parent(resolver_, zone_.origin());
    if (!replies) {
      note(check, "failed", replies.error().message);
      return {};
    }
    const bool none_replies = std::ranges::all_of(
        *replies, [](const ParentReply& one) { return one.kind == ParentReply::Kind::kUnusable; });
    std::map<Referral, Answers> versions;
    for (const auto& [server, kind, referral, trouble] : *replies) {
      if (kind == ParentReply::Kind::kReferral) {
        versions[referral].insert(server);
      } else if (kind == ParentReply::Kind::kNoDelegation) {
        note(check, "failed", fmt::format("{} has no delegation of it: {}", server, trouble));
      } else if (kind == ParentReply::Kind::kServesTheZoneToo) {
        note(check, "warning", server + " serves the zone too, which hides its delegation");
      } else {
        note(check, none_replies ? "failed" : "warning",
             fmt::format("cannot ask {}: {}", server, trouble));
      }
    }
    Referral all;
    for (const auto& [referral, servers] : versions) {
      for (const auto& [name, glue] : referral) all[name].insert(glue.begin(), glue.end());
      if (versions.size() == 1) {
        note(check, "ok", say_referral(referral));
      } else {
        note(
            check, "warning",
            fmt::format("its servers differ; at {}: {}", say_all(servers), say_referral(referral)));
      }
    }
    return all;
  }

  void check_glue(zones::NameView server, const Answers& glue, const Answers& addresses) {
    const std::string check = server.to_string() + " glue";
    const bool needed = server.is_within(zone_.origin());
    if (glue.empty()) {
      if (needed) note(check, "failed", "the parent has none, and it is inside the zone");
    } else if (glue == addresses) {
      note(check, "ok", say_all(glue));
    } else {
      note(check, std::ranges::includes(addresses, glue) ? "warning" : "failed",
           fmt::format("the parent has {}, but its own zone has {}", say_all(glue),
                       say_all(addresses)));
    }
  }

  Answers find_nameserver(zones::NameView name) {
    Answers addresses = resolve_addresses(resolver_, name);
    note(name.to_string(), addresses.empty() ? "warning" : "ok",
         addresses.empty() ? "the resolver finds no address for this nameserver"
                           : say_all(addresses));
    return addresses;
  }

  // A former host of the zone may go on serving its own copy, with authority.
  void check_authority(const std::string& server, const std::string& address, const Answers& ours) {
    const auto ip = IpAddress::parse(address);
    const auto reply = ip ? ask_server({*ip, query::kDnsPort}, zone_.origin(),
                                       zones::RecordType::kNs, Asking::kAuthority)
                          : ip.error();
    const auto listed = answers_in(reply, zones::RecordType::kNs);
    const std::string check = fmt::format("{} at {}", server, address);
    if (!listed) {
      note(check, "failed", "lame: " + listed.error().message);
    } else if (!reply->authoritative) {
      note(check, "failed", "lame: answers without authority");
    } else if (*listed != ours) {
      note(check, "failed", "serves another copy of the zone, with NS " + say_all(*listed));
    } else {
      note(check, "ok", "answers with authority");
    }
  }

  void check_service(zones::NameView name, const model::Service& service) {
    const Family family = service.pool->serves(Family::kIpv4) ? Family::kIpv4 : Family::kIpv6;
    const zones::RecordType type =
        service.pool->is_alias() ? zones::RecordType::kCname : zones::address_type(family);
    std::set<std::string> known;
    for (const IpAddress& address : service.pool->fallback) known.insert(address.to_string());
    for (const model::Endpoint& endpoint : service.pool->endpoints) {
      known.insert(endpoint.cname + ".");
      for (const IpAddress& address : endpoint.addresses) known.insert(address.to_string());
    }
    const std::string check = fmt::format("{} {}", name.to_string(), to_string(type));
    const auto found = resolve(name, type);
    if (!found) {
      note(check, "failed", found.error().message);
    } else if (known.contains(*found->begin())) {
      note(check, "ok", say_all(*found));
    } else {
      note(check, "failed", *found->begin() + " is not one of the service's endpoints");
    }
  }

  const insight::ServerState& state_;
  const zones::Zone& zone_;
  SocketAddress resolver_;
  Json findings_ = Json::array();
};

}  // namespace

Json check_delegation(const insight::ServerState& state, const zones::Zone& zone,
                      const SocketAddress& resolver, bool ask_servers) {
  return DelegationCheck(state, zone, resolver).run(ask_servers);
}

}  // namespace gslb::ctl
