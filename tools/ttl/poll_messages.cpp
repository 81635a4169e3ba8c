#include "tools/ttl/poll_messages.h"

#include <ldns/ldns.h>

#include <array>
#include <cstdlib>

#include "base/owner.h"
#include "server/model/names.h"
#include "zones/wire/client_subnet.h"

namespace gslb::ttl {
namespace {

using Packet = Owner<ldns_pkt, ldns_pkt_free>;

constexpr uint16_t kPayloadSize = 1232;

uint8_t scope_of(const ldns_pkt& packet) {
  const ldns_rdf* options = ldns_pkt_edns_data(&packet);
  return options != nullptr ? zones::scope_among({ldns_rdf_data(options), ldns_rdf_size(options)})
                            : 0;
}

void add_record(PollReply& reply, const ldns_rr& record) {
  const ldns_rr_type type = ldns_rr_get_type(&record);
  if (type != LDNS_RR_TYPE_A && type != LDNS_RR_TYPE_AAAA && type != LDNS_RR_TYPE_CNAME) return;
  const Owner<char, std::free> owner(ldns_rdf2str(ldns_rr_owner(&record)));
  const Owner<char, std::free> target(ldns_rdf2str(ldns_rr_rdf(&record, 0)));
  if (!owner || !target) return;
  reply.records.push_back({model::fold_name(owner.get()), model::fold_name(target.get()),
                           std::chrono::seconds(ldns_rr_ttl(&record))});
}

}  // namespace

std::vector<uint8_t> encode_poll(const std::string& name, Family family, const Prefix& subnet) {
  const ldns_rr_type type = family == Family::kIpv4 ? LDNS_RR_TYPE_A : LDNS_RR_TYPE_AAAA;
  const Packet packet(
      ldns_pkt_query_new(ldns_dname_new_frm_str(name.c_str()), type, LDNS_RR_CLASS_IN, LDNS_RD));
  ldns_pkt_set_edns_udp_size(packet.get(), kPayloadSize);
  std::array<uint8_t, 2 * sizeof(uint16_t) + zones::subnet_value_size(128)> buffer{};
  zones::WireWriter option(buffer);
  zones::write_subnet(subnet, /*scope=*/0, option);
  ldns_pkt_set_edns_data(
      packet.get(), ldns_rdf_new_frm_data(LDNS_RDF_TYPE_UNKNOWN, option.size(), buffer.data()));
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
