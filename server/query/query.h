#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/ip.h"
#include "base/time.h"
#include "server/query/catalog.h"
#include "server/query/protocol.h"
#include "zones/wire/name.h"
#include "zones/wire/record.h"
#include "zones/wire/wire.h"

namespace gslb::query {

enum class Transport : uint8_t { kUdp, kTcp };

struct Request {
  zones::Bytes message;  // Without TCP's length prefix.
  IpAddress source;
  Transport transport = Transport::kUdp;
  Time now{};  // Wall time, for cookies and signatures; a second's accuracy is plenty.
  // Where each address set starts, as a share of 2^32. Draw it at random: a counter would keep step
  // with clients that ask in a fixed pattern.
  uint32_t rotation = 0;
};

enum class CookieStatus : uint8_t {
  kAbsent,
  kClientOnly,
  kInvalid,
  kValid,
  kDueForRenewal,  // Valid, but old or made with a secret other than the first.
};

inline constexpr uint8_t kMappedPrefixLength = 96;

inline bool is_mapped(const Prefix& subnet) noexcept {
  return !subnet.address.is_v4() && subnet.address.is_v4_mapped();
}

// What a query's OPT record asks for.
struct Edns {
  uint16_t udp_size = 0;
  bool dnssec_ok = false;
  bool compact_ok = false;  // It can take NXDOMAIN with a compact denial (RFC 9824 §5.1).
  bool wants_nsid = false;
  std::optional<Prefix> subnet;  // As sent: it may be IPv4-mapped, or of length 0.
  zones::Bytes cookie;
  CookieStatus cookie_status = CookieStatus::kAbsent;
};

// What look_ahead() has found for a query, which respond() need not look up again.
struct Lead {
  const zones::Zone* zone = nullptr;
  std::optional<zones::Match> match;  // Of the question's name, in that zone.
  steering::Placement placement;
};

// A parsed request. It points into the request's message, which must outlive it.
struct Query {
  // Checks the cookie too. Never locks or allocates.
  Query(const Catalog& catalog, const Request& request) noexcept;

  [[nodiscard]] Opcode opcode() const noexcept {
    return static_cast<Opcode>((flags & kOpcodeMask) >> 11);
  }
  [[nodiscard]] bool needs_lookup() const noexcept {
    return rcode == Rcode::kNoError && !question.empty();
  }
  // Whether the source address is proven by a server cookie.
  [[nodiscard]] bool has_valid_cookie() const noexcept {
    return edns && edns->cookie_status >= CookieStatus::kValid;
  }
  // The size of the longest reply that the transport and the client can take.
  [[nodiscard]] size_t reply_limit() const noexcept {
    if (transport == Transport::kTcp) return kMaxTcpReplySize;
    return std::clamp<size_t>(edns ? edns->udp_size : 0, kMinUdpReplySize, kMaxUdpReplySize);
  }

  zones::Bytes message;
  IpAddress source;  // Never IPv4-mapped.
  Transport transport;
  Time now;
  steering::Client client;  // Its nonce is the request's rotation.

  bool deserves_reply = false;  // False for a response, or less than a header.
  bool is_signed = false;       // It has a TSIG record, which has not been looked at.
  // An update, a NOTIFY or a request for a transfer, which respond() itself refuses.
  bool is_errand = false;
  // Anything but NOERROR is the reply, whatever the zones hold.
  Rcode rcode = Rcode::kNoError;
  std::optional<ExtendedError> extended_error;

  uint16_t id = 0;
  uint16_t flags = 0;
  zones::Bytes question;    // To be echoed; empty when there is not exactly one that can be read.
  zones::NameView spelled;  // The name in the client's letter case.
  zones::Name name;         // Folded.
  zones::RecordType type{};
  std::optional<Edns> edns;
  Lead lead;
};

}  // namespace gslb::query
