#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "server/query/catalog.h"
#include "server/query/protocol.h"
#include "server/query/query.h"
#include "server/steering/table.h"

// Nothing here logs or throws, and only an OnlineSigner locks or allocates. A `reply` buffer holds
// at least kMinUdpReplySize bytes and does not overlap the request; kMaxUdpReplySize or
// kMaxTcpReplySize is always enough.
namespace gslb::query {

// The choice behind a steered A, AAAA or CNAME answer.
struct SteeredChoice {
  model::ServiceId service = 0;
  model::EndpointId endpoint = 0;  // Or SteeredAnswer::kFallback.
  Family family = Family::kIpv4;   // Of the addresses; an alias is decided as IPv4.
  steering::Client client;
  uint8_t scope = 0;  // As in Decision.
  uint32_t ttl = 0;
};

struct Outcome {
  size_t size = 0;  // Of the reply; 0 means that none is to be sent.
  Rcode rcode = Rcode::kNoError;
  bool truncated = false;
  std::optional<SteeredChoice> steered;  // Only when the reply carries it.
};

class OnlineSigner;

// `signer` is the calling thread's own. Without one, it is as if its budgets were spent.
Outcome respond(const Snapshot& snapshot, const Request& request, std::span<uint8_t> reply,
                OnlineSigner* signer = nullptr) noexcept;

// The same in two steps, for a caller that looks at the query before it spends an answer on it.
Outcome respond(const Snapshot& snapshot, const Query& query, std::span<uint8_t> reply,
                OnlineSigner* signer = nullptr) noexcept;

// The question and OPT alone, with TC set and no lookup: an invitation to come back over TCP.
Outcome respond_truncated(const Catalog& catalog, const Query& query,
                          std::span<uint8_t> reply) noexcept;

// From the least worth answering to the most.
enum class QueryClass : uint8_t {
  kInvalid,  // Malformed, unsupported, or without a question.
  kForeignZone,
  kAbsentName,
  kRealName,  // Also one that a wildcard, a delegation or a DNAME covers.
};

QueryClass classify(const Catalog& catalog, const Query& query) noexcept;

}  // namespace gslb::query
