#include "tools/bench/soak/zone_keys.h"

#include <span>

#include "tests/support/dns_client.h"
#include "tools/bench/scenario.h"

namespace gslb::bench {
namespace {

Owner<ldns_rr_list, ldns_rr_list_deep_free> to_ldns(std::span<const test::ReplyRecord> records) {
  Owner<ldns_rr_list, ldns_rr_list_deep_free> list(ldns_rr_list_new());
  for (const auto& [name, ttl, type, data] : records) {
    const std::string line = fmt::format("{} {} {} {}", name, ttl, type, data);
    ldns_rr* record = nullptr;
    if (ldns_rr_new_frm_str(&record, line.c_str(), 0, nullptr, nullptr) != LDNS_STATUS_OK) {
      throw std::runtime_error("cannot read " + line);
    }
    ldns_rr_list_push_rr(list.get(), record);
  }
  return list;
}

}  // namespace

ZoneKeys::ZoneKeys(const std::string& server)
    : keys_(to_ldns(test::ask(server, {std::string(kZone), "DNSKEY"}).answer)) {}

bool ZoneKeys::have_signed(const test::DnsReply& reply) const {
  const std::span answer(reply.answer);
  if (answer.size() < 2 || answer.back().type != "RRSIG") return false;
  return ldns_verify(to_ldns(answer.first(answer.size() - 1)).get(), to_ldns(answer.last(1)).get(),
                     keys_.get(), nullptr) == LDNS_STATUS_OK;
}

}  // namespace gslb::bench
