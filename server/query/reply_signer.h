#pragma once

#include <cstdint>

#include "server/query/query.h"
#include "server/query/reply.h"
#include "server/query/signatures.h"
#include "server/query/signing_need.h"

namespace gslb::query {

// Adds a signed zone's signatures and proofs to a reply as the lookup builds it. Names are as they
// were spelled, and each `match` is where that name leads. A wildcard's records are signed as if
// they were the name's own (RFC 9824 §3.3).
class ReplySigner {
 public:
  ReplySigner(const Snapshot& snapshot, const Query& query, const zones::Zone& zone,
              OnlineSigner* online, Reply& reply) noexcept
      : snapshot_(snapshot), query_(query), zone_(zone), online_(online), reply_(reply) {}

  // Answers a query for a key type, NSEC or RRSIG. False if the name has none of our making.
  bool answer(zones::NameView name, const zones::Match& match) noexcept;
  // A reply that lacks a signature is never sent: this makes it truncated, or over TCP a SERVFAIL.
  void finish() noexcept;

  // The rest is only for a query that sets DO.
  [[nodiscard]] bool is_wanted() const noexcept { return query_.edns && query_.edns->dnssec_ok; }

  void prefetch(model::ServiceId service) const noexcept {
    signatures().services[service].prefetch();
  }
  // Each of these signs the set that was added last.
  void sign_steered(const zones::RRset& rrset, uint64_t fingerprint,
                    const zones::Match& match) noexcept;
  void sign_static(const zones::Match& match) noexcept;
  // These follow the SOA and the NS records.
  void prove_denial(zones::NameView name, const zones::Match& match) noexcept;
  void prove_delegation(zones::NameView cut, const zones::Match& match) noexcept;

 private:
  [[nodiscard]] const Signatures& signatures() const noexcept { return *snapshot_.signatures; }
  [[nodiscard]] bool is_apex(zones::NameView name) const noexcept {
    return name.size() == zone_.origin().size();
  }

  ReplySet make_nsec(Section section, zones::NameView name, const zones::Match& match) noexcept;
  void add_signed(const ReplySet& set, const zones::Match& match) noexcept;
  zones::RdataList rrsigs_of(const ReplySet& set, uint32_t ttl, const zones::Match& match) noexcept;
  [[nodiscard]] zones::RdataList made_ahead(const SignatureTable& table,
                                            uint64_t key) const noexcept;
  zones::RdataList make_now(const ReplySet& set, uint32_t ttl, const zones::Match& match) noexcept;
  void add_rrsigs(const ReplySet& covered, zones::RdataList rrsigs) noexcept;

  const Snapshot& snapshot_;
  const Query& query_;
  const zones::Zone& zone_;
  OnlineSigner* online_;
  Reply& reply_;
  bool lacks_signature_ = false;
};

}  // namespace gslb::query
