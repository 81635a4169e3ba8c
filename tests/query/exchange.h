#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/query/responder.h"
#include "tests/query_fixtures/raw_query.h"
#include "tests/query_fixtures/sample_snapshot.h"
#include "tests/support/dns_message.h"

namespace gslb::test {

struct Asker {
  std::string address = "8.8.8.8";
  query::Transport transport = query::Transport::kUdp;
  Time now = kSigningTime;
  query::OnlineSigner* signer = nullptr;
  uint32_t rotation = 0;

  [[nodiscard]] query::Request request(std::string_view message) const;
};

inline const Asker kOverTcp{.transport = query::Transport::kTcp};

// A reply as ldns reads it, with the fields that only tests of the protocol look at.
struct Exchange : DnsReply {
  query::Outcome outcome;
  std::string wire;
  uint16_t flags = 0;
  uint16_t questions = 0;
  bool has_opt = false;
  uint16_t udp_size = 0;
  uint8_t version = 0;
  uint16_t opt_flags = 0;
  bool had_valid_cookie = false;            // Of the query.
  std::map<uint16_t, std::string> options;  // In hex.

  // As in "NOERROR aa | www CNAME app, app A 192.0.2.1 | |". Names in example.com are relative, and
  // an SOA is shown without its data.
  [[nodiscard]] std::string brief() const;
};

// Throws if the reply is malformed in any way.
Exchange read_reply(const query::Outcome& outcome, std::span<const uint8_t> buffer);

Exchange send_bytes(const query::Snapshot& snapshot, std::string_view message,
                    const Asker& asker = {});
Exchange ask(const query::Snapshot& snapshot, const RawQuery& query, const Asker& asker = {});
// With `subnet` in an ECS option.
Exchange ask_for(const query::Snapshot& snapshot, std::string_view subnet, RawQuery query,
                 const Asker& asker = {});

// Of sample_site().
const query::Snapshot& sample();
// Of one zone, example.com.
query::Snapshot example_zone(std::string lines, std::vector<model::Service> services = {});

}  // namespace gslb::test
