#pragma once

#include <ldns/ldns.h>

#include <string>

#include "base/owner.h"
#include "tests/support/dns_message.h"

namespace gslb::bench {

// The DNSKEY set that a server published, with which ldns checks the signatures of answers.
class ZoneKeys {
 public:
  explicit ZoneKeys(const std::string& server);

  // Whether the answer is a set of records and then a valid signature of it.
  [[nodiscard]] bool have_signed(const test::DnsReply& reply) const;

 private:
  Owner<ldns_rr_list, ldns_rr_list_deep_free> keys_;
};

}  // namespace gslb::bench
