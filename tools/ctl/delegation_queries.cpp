#include "tools/ctl/delegation_queries.h"

#include <ldns/ldns.h>

#include <future>

#include "base/owner.h"
#include "base/text.h"
#include "server/query/protocol.h"
#include "zones/wire/rdata.h"

namespace gslb::ctl {
namespace {

Answers records_at(const insight::TextReply& reply, query::Section section, std::string_view owner,
                   zones::RecordType type) {
  Answers found;
  for (const insight::TextRecord& record : reply.records) {
    if (record.section == section && record.type == to_string(type) &&
        equal_ignoring_case(record.name, owner)) {
      found.insert(to_lower(record.data));
    }
  }
  return found;
}

// The parent may lie several labels up, and a name on the way may be an alias of another zone.
Result<Answers> find_parent_servers(const SocketAddress& resolver, zones::NameView zone) {
  for (zones::NameView above = zone; !above.is_root();) {
    above = above.parent();
    const auto reply =
        ask_server(resolver, above, zones::RecordType::kNs, Asking::kResolverWithoutValidation);
    if (!reply) return reply.error();
    if (reply->rcode != "NOERROR" && reply->rcode != "NXDOMAIN") {
      return failure("{} for {} NS", reply->rcode, above.to_string());
    }
    Answers servers =
        records_at(*reply, query::Section::kAnswer, above.to_string(), zones::RecordType::kNs);
    if (!servers.empty()) return servers;
  }
  return failure("the resolver knows of no zone above it");
}

ParentReply read_referral(const std::string& server, const insight::TextReply& reply,
                          const std::string& zone) {
  using enum ParentReply::Kind;
  if (!records_at(reply, query::Section::kAnswer, zone, zones::RecordType::kNs).empty() &&
      reply.authoritative) {
    return {server, kServesTheZoneToo};
  }
  Referral referral;
  for (const std::string& name :
       records_at(reply, query::Section::kAuthority, zone, zones::RecordType::kNs)) {
    for (const Family family : kFamilies) {
      referral[name].merge(
          records_at(reply, query::Section::kAdditional, name, zones::address_type(family)));
    }
  }
  if (!referral.empty()) return {server, kReferral, std::move(referral)};
  if (reply.authoritative) return {server, kNoDelegation, {}, reply.rcode};
  return {server, kUnusable, {}, reply.rcode + " without authority"};
}

// Any one of its addresses speaks for it, as this machine may lack a route to the others.
ParentReply ask_parent_server(const SocketAddress& resolver, const std::string& server,
                              zones::NameView zone) {
  ParentReply outcome{server, ParentReply::Kind::kUnusable, {}, "the resolver finds no address"};
  const auto name = zones::Name::parse(server);
  for (const std::string& address : name ? resolve_addresses(resolver, *name) : Answers()) {
    const auto ip = IpAddress::parse(address);
    const auto reply =
        ip ? ask_server({*ip, query::kDnsPort}, zone, zones::RecordType::kNs, Asking::kAuthority)
           : ip.error();
    if (reply) {
      outcome = read_referral(server, *reply, zone.to_string());
    } else {
      outcome.trouble = reply.error().message;
    }
    if (outcome.kind != ParentReply::Kind::kUnusable) break;
  }
  return outcome;
}

}  // namespace

Result<insight::TextReply> ask_server(const SocketAddress& server, zones::NameView name,
                                      zones::RecordType type, Asking asking) {
  using Field = Owner<ldns_rdf, ldns_rdf_deep_free>;
  const Owner<ldns_resolver, ldns_resolver_deep_free> client(ldns_resolver_new());
  const zones::Bytes ip = server.ip.bytes();
  const Field address(ldns_rdf_new_frm_data(
      server.ip.is_v4() ? LDNS_RDF_TYPE_A : LDNS_RDF_TYPE_AAAA, ip.size(), ip.data()));
  ldns_resolver_push_nameserver(client.get(), address.get());
  ldns_resolver_set_port(client.get(), server.port);
  ldns_resolver_set_timeout(client.get(), {.tv_sec = 3});
  ldns_resolver_set_retry(client.get(), 2);
  ldns_resolver_set_edns_udp_size(client.get(), query::kMaxUdpReplySize);

  const Field owner(
      ldns_dname_new_frm_data(static_cast<uint16_t>(name.size()), name.wire().data()));
  const uint16_t flags = (asking == Asking::kAuthority ? 0 : LDNS_RD) |
                         (asking == Asking::kResolverWithoutValidation ? LDNS_CD : 0);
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
  return insight::decode_reply({bytes, size});
}

Result<Answers> answers_in(const Result<insight::TextReply>& reply, zones::RecordType type) {
  if (!reply) return reply.error();
  Answers answers;
  for (const insight::TextRecord& record : reply->records) {
    if (record.section != query::Section::kAnswer || record.type != to_string(type)) continue;
    answers.insert(to_lower(record.data));
  }
  if (answers.empty()) return failure("{}, with no {} record", reply->rcode, to_string(type));
  return answers;
}

Answers resolve_addresses(const SocketAddress& resolver, zones::NameView name) {
  Answers addresses;
  for (const Family family : kFamilies) {
    const zones::RecordType type = zones::address_type(family);
    auto found = answers_in(ask_server(resolver, name, type, Asking::kResolver), type);
    if (found) addresses.merge(*found);
  }
  return addresses;
}

Result<std::vector<ParentReply>> ask_parent(const SocketAddress& resolver, zones::NameView zone) {
  const auto servers = find_parent_servers(resolver, zone);
  if (!servers) return failure("cannot find the parent: {}", servers.error().message);
  // All at once, or a dozen that a firewall hides would take minutes.
  std::vector<std::future<ParentReply>> asked;
  for (const std::string& server : *servers) {
    asked.push_back(std::async(std::launch::async, ask_parent_server, resolver, server, zone));
  }
  std::vector<ParentReply> replies;
  replies.reserve(asked.size());
  for (auto& reply : asked) replies.push_back(reply.get());
  return replies;
}

}  // namespace gslb::ctl
