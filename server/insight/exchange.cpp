#include "server/insight/exchange.h"

#include <ldns/ldns.h>

#include <array>
#include <cstdlib>

#include "base/owner.h"
#include "base/text.h"
#include "server/query/online_signer.h"
#include "server/query/signatures.h"
#include "zones/wire/client_subnet.h"

namespace gslb::insight {
namespace {

std::string take_text(char* allocated) {
  const Owner<char, std::free> text(allocated);
  return text ? std::string(trim(text.get())) : "";
}

TextRecord text_of(const ldns_rr& record, query::Section section) {
  std::vector<std::string> fields;
  for (size_t index = 0; index < ldns_rr_rd_count(&record); ++index) {
    fields.push_back(take_text(ldns_rdf2str(ldns_rr_rdf(&record, index))));
  }
  return {section, take_text(ldns_rdf2str(ldns_rr_owner(&record))),
          to_string(static_cast<zones::RecordType>(ldns_rr_get_type(&record))),
          ldns_rr_ttl(&record), join(fields, " ")};
}

int scope_of(const ldns_pkt& packet) {
  const ldns_rdf* options = ldns_pkt_edns_data(&packet);
  return options != nullptr ? zones::scope_among({ldns_rdf_data(options), ldns_rdf_size(options)})
                            : 0;
}

std::vector<uint8_t> encode_question(zones::NameView name, zones::RecordType type,
                                     const std::optional<Prefix>& subnet) {
  std::vector<uint8_t> wire(query::kMinUdpReplySize);
  zones::WireWriter writer(wire);
  writer.u32(0);  // The id and the flags.
  writer.numbers(uint16_t{1}, uint16_t{0}, uint16_t{0}, uint16_t{1});
  writer.put(name.wire());
  writer.numbers(static_cast<uint16_t>(type), zones::kClassIn);
  writer.put(zones::NameView().wire());
  writer.numbers(static_cast<uint16_t>(zones::RecordType::kOpt), uint16_t{query::kMaxUdpReplySize},
                 uint32_t{0});
  writer.sized_by([&] {
    if (subnet) zones::write_subnet(*subnet, /*scope=*/0, writer);
  });
  wire.resize(writer.size());
  return wire;
}

}  // namespace

Result<TextReply> decode_reply(zones::Bytes wire) {
  ldns_pkt* parsed = nullptr;
  const ldns_status status = ldns_wire2pkt(&parsed, wire.data(), wire.size());
  if (status != LDNS_STATUS_OK) return failure("bad reply: {}", ldns_get_errorstr_by_id(status));
  const Owner<ldns_pkt, ldns_pkt_free> packet(parsed);

  TextReply reply{.rcode = take_text(ldns_pkt_rcode2str(ldns_pkt_get_rcode(parsed))),
                  .authoritative = ldns_pkt_aa(parsed),
                  .scope = scope_of(*parsed)};
  const std::array sections{std::pair{query::Section::kAnswer, ldns_pkt_answer(parsed)},
                            std::pair{query::Section::kAuthority, ldns_pkt_authority(parsed)},
                            std::pair{query::Section::kAdditional, ldns_pkt_additional(parsed)}};
  for (const auto& [section, list] : sections) {
    for (size_t index = 0; index < ldns_rr_list_rr_count(list); ++index) {
      reply.records.push_back(text_of(*ldns_rr_list_rr(list, index), section));
    }
  }
  return reply;
}

Result<TextReply> ask_responder(const query::Snapshot& snapshot, zones::NameView name,
                                zones::RecordType type, const steering::Client& client) {
  const std::vector<uint8_t> query = encode_question(name, type, client.subnet);
  std::vector<uint8_t> reply(query::kMaxTcpReplySize);
  const query::Request request{query, client.resolver, query::Transport::kTcp, wall_now()};
  query::Snapshot with_keys = snapshot;
  if (query::is_made_by_signing(type))
    with_keys.signatures = query::keys_alone(snapshot.catalog, request.now);
  query::OnlineSigner signer;  // A query for RRSIG gets a signature even without DO.
  reply.resize(query::respond(with_keys, request, reply, &signer).size);
  return decode_reply(reply);
}

}  // namespace gslb::insight
