#include "tests/query/validator.h"

#include <ldns/ldns.h>

#include <map>

#include "base/owner.h"
#include "base/text.h"

namespace gslb::test {
namespace {

using ParsedReply = Owner<ldns_pkt, ldns_pkt_free>;
using BorrowedRecords = Owner<ldns_rr_list, ldns_rr_list_free>;

ParsedReply parse_reply(const Exchange& reply) {
  ldns_pkt* packet = nullptr;
  CHECK(ldns_wire2pkt(&packet, zones::to_bytes(reply.wire).data(), reply.wire.size()) ==
        LDNS_STATUS_OK);
  return ParsedReply(packet);
}

struct CoveredSet {
  BorrowedRecords records{ldns_rr_list_new()};
  std::vector<const ldns_rr*> rrsigs;
};

// By "owner type".
std::map<std::string, CoveredSet> covered_sets(const ldns_rr_list* section) {
  std::map<std::string, CoveredSet> sets;
  for (size_t i = 0; i < ldns_rr_list_rr_count(section); ++i) {
    ldns_rr* record = ldns_rr_list_rr(section, i);
    const bool is_rrsig = ldns_rr_get_type(record) == LDNS_RR_TYPE_RRSIG;
    const auto type =
        is_rrsig ? ldns_rdf2rr_type(ldns_rr_rrsig_typecovered(record)) : ldns_rr_get_type(record);
    const Owner<char, free> owner(ldns_rdf2str(ldns_rr_owner(record)));
    CoveredSet& set =
        sets[to_lower(owner.get()) + " " + to_string(static_cast<zones::RecordType>(type))];
    if (is_rrsig) {
      set.rrsigs.push_back(record);
    } else {
      ldns_rr_list_push_rr(set.records.get(), record);
    }
  }
  return sets;
}

std::string fault_of(const CoveredSet& set, const ldns_rr_list* keys, Time now) {
  if (set.rrsigs.empty()) return "is not signed";
  for (const ldns_rr* rrsig : set.rrsigs) {
    const uint32_t ttl = ldns_rr_ttl(ldns_rr_list_rr(set.records.get(), 0));
    if (ldns_rr_ttl(rrsig) != ttl || ttl > ldns_rdf2native_int32(ldns_rr_rrsig_origttl(rrsig))) {
      return "has a TTL that its signature does not allow";
    }
    for (const Time when : {now - 1h + 1s, now + 48h - 1s}) {
      const ldns_status status = ldns_verify_rrsig_keylist_time(
          set.records.get(), rrsig, keys, when.time_since_epoch() / 1s, nullptr);
      if (status != LDNS_STATUS_OK) return ldns_get_errorstr_by_id(status);
    }
  }
  return "";
}

}  // namespace

RawQuery secure_query(std::string name, std::string type, uint16_t more_flags) {
  return {std::move(name), std::move(type),
          RawOpt{.flags = static_cast<uint16_t>(0x8000 | more_flags)}};
}

std::string signature_faults(const query::Snapshot& snapshot, const Exchange& reply, Time now) {
  const ParsedReply keys = parse_reply(ask(snapshot, {"example.com", "DNSKEY"}, kOverTcp));
  const ParsedReply packet = parse_reply(reply);
  const bool has_dname = reply.brief().find(" DNAME ") != std::string::npos;
  std::string faults;
  for (const ldns_rr_list* section :
       {ldns_pkt_answer(packet.get()), ldns_pkt_authority(packet.get())}) {
    for (const auto& [name, set] : covered_sets(section)) {
      const bool may_be_bare = (name.ends_with(" NS") && name != "example.com. NS") ||
                               (name.ends_with(" CNAME") && has_dname);
      if (may_be_bare && set.rrsigs.empty()) continue;
      if (ldns_rr_list_rr_count(set.records.get()) == 0) continue;  // The query was for RRSIG.
      const std::string fault = fault_of(set, ldns_pkt_answer(keys.get()), now);
      if (!fault.empty()) faults += fmt::format("{}: {}\n", name, fault);
    }
  }
  return faults;
}

std::string signed_brief(Exchange reply) {
  for (auto* section : {&reply.answer, &reply.authority}) {
    for (ReplyRecord& record : *section) {
      if (record.type == "RRSIG" || record.type == "DS") record.data.erase(record.data.find(' '));
    }
  }
  return reply.brief();
}

}  // namespace gslb::test
