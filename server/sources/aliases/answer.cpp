#include "server/sources/aliases/answer.h"

#include <ldns/ldns.h>

#include <algorithm>
#include <cstdlib>

#include "base/owner.h"
#include "server/model/names.h"

namespace gslb::aliases {
namespace {

constexpr size_t kMostCnames = 16;

using Records = std::vector<const ldns_rr*>;

std::string folded_name(const ldns_rdf* name) {
  const Owner<char, std::free> text(ldns_rdf2str(name));
  return text ? model::fold_name(text.get()) : "";
}

Records records_at(const ldns_pkt& reply, const std::string& name, ldns_rr_type type) {
  Records found;
  for (size_t index = 0; index < ldns_rr_list_rr_count(ldns_pkt_answer(&reply)); ++index) {
    const ldns_rr* record = ldns_rr_list_rr(ldns_pkt_answer(&reply), index);
    if (ldns_rr_get_type(record) == type && ldns_rr_get_class(record) == LDNS_RR_CLASS_IN &&
        ldns_rr_rd_count(record) == 1 && folded_name(ldns_rr_owner(record)) == name) {
      found.push_back(record);
    }
  }
  return found;
}

// RFC 2181 §8.
Duration ttl_of(const ldns_rr* record) {
  return std::chrono::seconds(ldns_rr_ttl(record) <= INT32_MAX ? ldns_rr_ttl(record) : 0);
}

Result<Answer> follow_to_addresses(const Question& question, const ldns_pkt& reply) {
  Answer answer{.ttl = Duration::max()};
  std::string name = question.host;
  for (Records cname; !(cname = records_at(reply, name, LDNS_RR_TYPE_CNAME)).empty();) {
    if (answer.cnames.size() == kMostCnames) {
      return failure("it leads through more than {} CNAMEs", kMostCnames);
    }
    name = answer.cnames.emplace_back(folded_name(ldns_rr_rdf(cname.front(), 0)));
    answer.ttl = std::min(answer.ttl, ttl_of(cname.front()));
  }

  const bool is_v4 = question.family == Family::kIpv4;
  const Records records = records_at(reply, name, is_v4 ? LDNS_RR_TYPE_A : LDNS_RR_TYPE_AAAA);
  if (records.empty()) return failure("it has no {} record", is_v4 ? "A" : "AAAA");
  IpAddress address;
  for (const ldns_rr* record : records) {
    const ldns_rdf* data = ldns_rr_rdf(record, 0);
    address = IpAddress(question.family, {ldns_rdf_data(data), ldns_rdf_size(data)});
    if (!is_out_of_reach(address)) answer.addresses.push_back(address);
    answer.ttl = std::min(answer.ttl, ttl_of(record));
  }
  if (answer.addresses.empty()) {
    return failure("the resolver gave {}, {}", address.to_string(),
                   address.is_unspecified() ? "as one does that blocks the name"
                                            : "which no client can reach");
  }
  std::vector<IpAddress>& addresses = answer.addresses;
  std::ranges::sort(addresses);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  addresses.resize(std::min(addresses.size(), Answer::kMostAddresses));
  return answer;
}

}  // namespace

Result<Answer> read_answer(const Question& question, std::span<const uint8_t> reply) {
  ldns_pkt* parsed = nullptr;
  if (ldns_wire2pkt(&parsed, reply.data(), reply.size()) != LDNS_STATUS_OK) {
    return failure("the resolver's reply is malformed");
  }
  const Owner<ldns_pkt, ldns_pkt_free> packet(parsed);
  const ldns_pkt_rcode rcode = ldns_pkt_get_rcode(parsed);
  if (rcode == LDNS_RCODE_NXDOMAIN) return failure("the name does not exist");
  if (rcode != LDNS_RCODE_NOERROR) {
    return failure("the resolver answered with rcode {}", static_cast<int>(rcode));
  }
  return follow_to_addresses(question, *packet);
}

}  // namespace gslb::aliases
