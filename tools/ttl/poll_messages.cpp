#include "tools/ttl/poll_messages.h"

#include <ldns/ldns.h>

#include <cstdlib>

#include "base/owner.h"
#include "server/model/names.h"

namespace gslb::ttl {
namespace {

using Packet = Owner<ldns_pkt, ldns_pkt_free>;

constexpr uint16_t kPayloadSize = 1232;

// RFC 7871 §6, with the option's own code and length before it.
std::vector<uint8_t> subnet_option(const Prefix& subnet) {
  const auto address = subnet.address.bytes().first((subnet.length + 7) / 8);
  const uint8_t family = subnet.address.is_v4() ? 1 : 2;
  const auto length = static_cast<uint8_t>(4 + address.size());
  std::vector<uint8_t> option{0, LDNS_EDNS_CLIENT_SUBNET, 0, length, 0, family, subnet.length, 0};
  for (const uint8_t byte : address) option.push_back(byte);
  return option;
}

uint8_t scope_of(ldns_pkt& packet) {
  constexpr size_t kScopeOffset = 3;
  const ldns_edns_option_list* options = ldns_pkt_edns_get_option_list(&packet);
  for (size_t index = 0; index < ldns_edns_option_list_get_count(options); ++index) {
    const ldns_edns_option* option = ldns_edns_option_list_get_option(options, index);
    if (ldns_edns_get_code(option) == LDNS_EDNS_CLIENT_SUBNET &&
        ldns_edns_get_size(option) > kScopeOffset) {
      return ldns_edns_get_data(option)[kScopeOffset];
    }
  }
  return 0;
}

void add_record(PollReply& reply, const ldns_rr& record) {
  const ldns_rr_type type = ldns_rr_get_type(&record);
  if (type != LDNS_RR_TYPE_A && type != LDNS_RR_TYPE_AAAA && type != LDNS_RR_TYPE_CNAME) return;
  const Owner<char, std::free> owner(ldns_rdf2str(ldns_rr_owner(&record)));
  const Owner<char, std::free> target(ldns_rdf2str(ldns_rr_rdf(&record, 0)));
  if (!owner || !target) return;
  reply.records.push_back({fold_name(owner.get()), fold_name(target.get()),
                           std::chrono::seconds(ldns_rr_ttl(&record))});
}

}  // namespace

std::vector<uint8_t> encode_poll(const std::string& name, Family family, const Prefix& subnet) {
  const ldns_rr_type type = family == Family::kIpv4 ? LDNS_RR_TYPE_A : LDNS_RR_TYPE_AAAA;
  const Packet packet(
      ldns_pkt_query_new(ldns_dname_new_frm_str(name.c_str()), type, LDNS_RR_CLASS_IN, LDNS_RD));
  ldns_pkt_set_edns_udp_size(packet.get(), kPayloadSize);
  const std::vector<uint8_t> option = subnet_option(subnet);
  ldns_pkt_set_edns_data(
      packet.get(), ldns_rdf_new_frm_data(LDNS_RDF_TYPE_UNKNOWN, option.size(), option.data()));
  uint8_t* bytes = nullptr;
  size_t size = 0;
  CHECK(ldns_pkt2wire(&bytes, packet.get(), &size) == LDNS_STATUS_OK);
  const Owner<uint8_t, std::free> wire(bytes);
  return {wire.get(), wire.get() + size};
}

std::optional<PollReply> decode_poll_reply(std::span<const uint8_t> wire) {
  ldns_pkt* parsed = nullptr;
  if (ldns_wire2pkt(&parsed, wire.data(), wire.size()) != LDNS_STATUS_OK) return std::nullopt;
  const Packet packet(parsed);
  if (!ldns_pkt_qr(parsed)) return std::nullopt;

  PollReply reply{.id = ldns_pkt_id(parsed), .scope = scope_of(*parsed)};
  const ldns_rr_list* answers = ldns_pkt_answer(parsed);
  for (size_t index = 0; index < ldns_rr_list_rr_count(answers); ++index) {
    add_record(reply, *ldns_rr_list_rr(answers, index));
  }
  if (reply.records.empty()) {
    const Owner<char, std::free> code(ldns_pkt_rcode2str(ldns_pkt_get_rcode(parsed)));
    reply.refusal = fmt::format("{} without an address", code.get());
  }
  return reply;
}

}  // namespace gslb::ttl
