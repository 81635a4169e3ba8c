#include "tools/ctl/delegation_check.h"

#include <ldns/ldns.h>

#include <algorithm>
#include <set>

#include "base/owner.h"
#include "base/text.h"
#include "server/insight/exchange.h"
#include "server/query/protocol.h"
#include "zones/key_schedule.h"
#include "zones/rdata.h"

namespace gslb::ctl {
namespace {

Result<TextReply> ask_server(const SocketAddress& server, NameView name, RecordType type,
                             uint16_t flags) {
  using Field = Owner<ldns_rdf, ldns_rdf_deep_free>;
  const Owner<ldns_resolver, ldns_resolver_deep_free> client(ldns_resolver_new());
  const Bytes ip = server.ip.bytes();
  const Field address(ldns_rdf_new_frm_data(
      server.ip.is_v4() ? LDNS_RDF_TYPE_A : LDNS_RDF_TYPE_AAAA, ip.size(), ip.data()));
  ldns_resolver_push_nameserver(client.get(), address.get());
  ldns_resolver_set_port(client.get(), server.port);
  ldns_resolver_set_timeout(client.get(), {.tv_sec = 3});
  ldns_resolver_set_retry(client.get(), 2);
  ldns_resolver_set_edns_udp_size(client.get(), kMaxUdpReplySize);

  const Field owner(
      ldns_dname_new_frm_data(static_cast<uint16_t>(name.size()), name.wire().data()));
  ldns_pkt* received = nullptr;
  const ldns_status status =
      ldns_resolver_send(&received, client.get(), owner.get(), static_cast<ldns_rr_type>(type),
                         LDNS_RR_CLASS_IN, flags);
  const Owner<ldns_pkt, ldns_pkt_free> packet(received);
  uint8_t* bytes = nullptr;
  size_t size = 0;
  if (status != LDNS_STATUS_OK || !packet ||
      ldns_pkt2wire(&bytes, received, &size) != LDNS_STATUS_OK) {
    return failure("no reply from {}", server.to_string());
  }
  const Owner<uint8_t, std::free> wire(bytes);
  return decode_reply({bytes, size});
}

using Answers = std::vector<std::string>;

// Sorted, and in lower case.
Result<Answers> answers_in(const Result<TextReply>& reply, RecordType type) {
  if (!reply) return reply.error();
  Answers answers;
  for (const TextRecord& record : reply->records) {
    if (record.section != Section::kAnswer || record.type != to_string(type)) continue;
    answers.push_back(to_lower(record.data));
  }
  if (answers.empty()) return failure("{}, with no {} record", reply->rcode, to_string(type));
  std::ranges::sort(answers);
  return answers;
}

class DelegationCheck {
 public:
  DelegationCheck(const Situation& situation, const Zone& zone, const SocketAddress& resolver)
      : situation_(situation), zone_(zone), resolver_(resolver) {}

  Json run(bool ask_servers) && {
    check_ds();
    if (!compare(RecordType::kSoa, "warning")) return std::move(findings_);
    compare(RecordType::kNs, "failed");
    for (const Bytes rdata : zone_.apex().get(RecordType::kNs).rdatas) {
      for (const std::string& address : find_nameserver(NameView(rdata))) {
        if (ask_servers) check_authority(NameView(rdata), address);
      }
    }
    for (const Service& service : situation_.plan().services) {
      const Name name = *Name::parse(service.name);
      if (situation_.snapshot.catalog->zones.find(name) != &zone_) continue;
      check_service(name, service);
      break;
    }
    return std::move(findings_);
  }

 private:
  void note(const std::string& check, const char* result, const std::string& detail) {
    findings_.push_back({{"check", check}, {"result", result}, {"detail", detail}});
  }

  [[nodiscard]] Result<Answers> resolve(NameView name, RecordType type) const {
    return answers_in(ask_server(resolver_, name, type, LDNS_RD), type);
  }

  // Returns whether the resolver has such records at all. An SOA may be an older one, from its
  // cache.
  bool compare(RecordType type, const char* if_different) {
    const std::string check = fmt::format("{} {}", zone_.origin().to_string(), to_string(type));
    const auto found = resolve(zone_.origin(), type);
    if (!found) {
      note(check, "failed", found.error().message);
      return false;
    }
    const Answers ours =
        *answers_in(ask_responder(situation_.snapshot, zone_.origin(), type), type);
    if (*found == ours) {
      note(check, "ok", join(ours, ", "));
    } else {
      note(check, if_different,
           fmt::format("the resolver has {}, but the configuration has {}", join(*found, ", "),
                       join(ours, ", ")));
    }
    return true;
  }

  // With checking disabled, so that a resolver shows even a DS record that breaks the zone.
  void check_ds() {
    const std::string check = zone_.origin().to_string() + " DS";
    const auto found = answers_in(
        ask_server(resolver_, zone_.origin(), RecordType::kDs, LDNS_RD | LDNS_CD), RecordType::kDs);
    if (zone_.keys() == nullptr) {
      if (found) note(check, "failed", "the parent has a DS record, but the zone is not signed");
    } else if (!found) {
      note(check, "warning", found.error().message + ", so nobody validates the zone yet");
    } else if (std::ranges::any_of(
                   *found, [this](const std::string& ds) { return leads_to_our_key(ds); })) {
      note(check, "ok", join(*found, ", "));
    } else {
      note(check, "failed", "none of these is of a key of the zone: " + join(*found, ", "));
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

  Answers find_nameserver(NameView name) {
    Answers addresses;
    for (const Family family : kFamilies) {
      const auto found = resolve(name, address_type(family));
      if (found) addresses.insert(addresses.end(), found->begin(), found->end());
    }
    note(name.to_string(), addresses.empty() ? "warning" : "ok",
         addresses.empty() ? "the resolver finds no address for this nameserver"
                           : join(addresses, ", "));
    return addresses;
  }

  void check_authority(NameView name, const std::string& address) {
    const auto ip = IpAddress::parse(address);
    const auto reply =
        ip ? ask_server({*ip, kDnsPort}, zone_.origin(), RecordType::kSoa, 0) : ip.error();
    const auto soa = answers_in(reply, RecordType::kSoa);
    const std::string check = fmt::format("{} at {}", name.to_string(), address);
    if (soa && reply->authoritative) {
      note(check, "ok", "answers with authority");
    } else {
      note(check, "failed", soa ? "answers without authority" : soa.error().message);
    }
  }

  void check_service(NameView name, const Service& service) {
    const Family family = service.serves(Family::kIpv4) ? Family::kIpv4 : Family::kIpv6;
    const RecordType type = service.is_alias() ? RecordType::kCname : address_type(family);
    std::set<std::string> known;
    for (const IpAddress& address : service.fallback) known.insert(address.to_string());
    for (const Endpoint& endpoint : service.endpoints) {
      known.insert(endpoint.cname + ".");
      for (const IpAddress& address : endpoint.addresses) known.insert(address.to_string());
    }
    const std::string check = fmt::format("{} {}", name.to_string(), to_string(type));
    const auto found = resolve(name, type);
    if (!found) {
      note(check, "failed", found.error().message);
    } else if (known.contains(found->front())) {
      note(check, "ok", join(*found, ", "));
    } else {
      note(check, "failed", found->front() + " is not one of the service's endpoints");
    }
  }

  const Situation& situation_;
  const Zone& zone_;
  SocketAddress resolver_;
  Json findings_ = Json::array();
};

}  // namespace

Json check_delegation(const Situation& situation, const Zone& zone, const SocketAddress& resolver,
                      bool ask_servers) {
  return DelegationCheck(situation, zone, resolver).run(ask_servers);
}

}  // namespace gslb::ctl
