#pragma once

#include <string>

#include "server/query/online_signer.h"
#include "tests/query/exchange.h"

namespace gslb::test {

// With DO set.
RawQuery secure_query(std::string name, std::string type = "A", uint16_t more_flags = 0);

// What ldns finds wrong with the signatures of a reply from example.com, or nothing. They must hold
// from an hour before `now` to two days after, under the keys that the snapshot publishes.
std::string signature_faults(const query::Snapshot& snapshot, const Exchange& reply, Time now);

// As Exchange::brief(), with only the type that each RRSIG covers.
std::string signed_brief(Exchange reply);

}  // namespace gslb::test
