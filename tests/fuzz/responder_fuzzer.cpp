#include <array>

#include "server/query/look_ahead.h"
#include "server/query/online_signer.h"
#include "server/query/responder.h"
#include "tests/query_fixtures/sample_snapshot.h"
#include "tests/support/dns_message.h"

namespace gslb::test {
namespace {

void check_reply(const query::Query& query, const query::Outcome& outcome, zones::Bytes buffer) {
  CHECK((outcome.size > 0) == query.deserves_reply);
  if (outcome.size == 0) return;
  if (query.transport == query::Transport::kUdp) {
    CHECK(outcome.size <= query::kMaxUdpReplySize);
    CHECK(outcome.size <= query::kMinUdpReplySize ||
          (query.edns && outcome.size <= query.edns->udp_size));
  }
  const DnsReply reply = decode_reply(zones::to_chars(buffer.first(outcome.size)));
  CHECK(reply.id == query.id);
  CHECK(reply.truncated == outcome.truncated);
}

void answer_every_way(zones::Bytes message) {
  static const query::Snapshot snapshot = snapshot_of(signed_with(sample_site()));
  static query::OnlineSigner signer;
  static Time now = kSigningTime;
  now += 1ms;  // Enough to keep the signer within its budgets.
  std::array<uint8_t, query::kMaxTcpReplySize> buffer;
  for (const query::Transport transport : {query::Transport::kUdp, query::Transport::kTcp}) {
    const query::Query query(*snapshot.catalog, {message, IpAddress(), transport, now});
    std::array batch{query, query};
    query::look_ahead(snapshot, batch);
    check_reply(query, query::respond(snapshot, batch[0], buffer, &signer), buffer);
    check_reply(query, query::respond(snapshot, query, buffer, &signer), buffer);
    check_reply(query, query::respond_truncated(*snapshot.catalog, query, buffer), buffer);
    query::classify(*snapshot.catalog, query);
  }
}

}  // namespace
}  // namespace gslb::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gslb::test::answer_every_way({data, size});
  return 0;
}
