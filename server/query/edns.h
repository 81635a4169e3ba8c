#pragma once

#include <cstdint>

#include "server/query/catalog.h"
#include "server/query/cookie.h"
#include "server/query/query.h"
#include "server/query/reply.h"
#include "zones/wire/wire.h"

// The OPT record (RFC 6891) and its options.
namespace gslb::query {

// Reads an OPT record's class, TTL and data into `edns`, and returns the error that it deserves, if
// any. Sound options are kept even then, so that they can be echoed.
Rcode read_opt(uint16_t udp_size, uint32_t ttl, zones::Bytes options, Edns& edns) noexcept;

// The OPT record of a reply. It is sized first, so that exactly that much room can be kept for it.
class ReplyOpt {
 public:
  // Writes nothing if the query has no OPT record.
  ReplyOpt(const Catalog& catalog, const Query& query, const Reply& reply) noexcept;

  [[nodiscard]] size_t size() const noexcept { return size_; }
  void write(std::span<uint8_t> buffer) const noexcept;

 private:
  [[nodiscard]] Cookie cookie(const Edns& edns) const noexcept;

  const Catalog& catalog_;
  const Query& query_;
  const Reply& reply_;
  zones::Bytes nsid_;
  size_t size_ = 0;
};

}  // namespace gslb::query
