#include "server/query/reply_signer.h"

#include "server/query/canonical_set.h"
#include "server/query/online_signer.h"

namespace gslb::query {
namespace {

SigningNeed need_of(const zones::Match& match) noexcept {
  if (match.kind == zones::Match::Kind::kAbsent) return SigningNeed::kAbsentName;
  return match.kind == zones::Match::Kind::kWildcard ? SigningNeed::kWildcard
                                                     : SigningNeed::kRealName;
}

}  // namespace

bool ReplySigner::answer(zones::NameView name, const zones::Match& match) noexcept {
  if (zones::is_key_type(query_.type)) {
    const auto rrset = is_apex(name) ? signatures().of(zone_).keys.find(query_.type) : std::nullopt;
    if (rrset) add_signed(static_set(Section::kAnswer, name, *rrset), match);
    return rrset.has_value();
  }
  // Every bitmap lists these two types, so to deny them would be a contradiction. One set's
  // signatures will do for RRSIG, as one set does for ANY.
  const ReplySet nsec = make_nsec(Section::kAnswer, name, match);
  if (query_.type == zones::RecordType::kNsec) {
    add_signed(nsec, match);
  } else {
    add_rrsigs(nsec, rrsigs_of(nsec, nsec.ttl, match));
  }
  return true;
}

void ReplySigner::finish() noexcept {
  reply_.compact_ok = is_wanted() && query_.edns->compact_ok;
  if (!lacks_signature_) return;
  if (query_.transport == Transport::kUdp) {
    reply_.truncated = true;
  } else {
    reply_.fail(std::nullopt);
  }
}

void ReplySigner::sign_steered(const zones::RRset& rrset, uint64_t fingerprint,
                               const zones::Match& match) noexcept {
  const ReplySet& set = reply_.sets.back();
  zones::RdataList rrsigs = made_ahead(signatures().services[rrset.service], fingerprint);
  if (rrsigs.empty()) [[unlikely]] {
    rrsigs = make_now(set, longest_ttl(*snapshot_.catalog->model, rrset), match);
  }
  add_rrsigs(set, rrsigs);
}

void ReplySigner::sign_static(const zones::Match& match) noexcept {
  const ReplySet& set = reply_.sets.back();
  add_rrsigs(set, rrsigs_of(set, set.ttl, match));
}

void ReplySigner::prove_denial(zones::NameView name, const zones::Match& match) noexcept {
  // The NSEC record says that the name exists, so the rcode must too, unless the client knows
  // better.
  if (!query_.edns->compact_ok) reply_.rcode = Rcode::kNoError;
  const ReplySet& soa = reply_.sets.back();
  const zones::Match apex{zones::Match::Kind::kExact, zone_.apex(), zone_.origin().size()};
  add_rrsigs(soa, rrsigs_of(soa, apex.node.get(zones::RecordType::kSoa).ttl, apex));
  add_signed(make_nsec(Section::kAuthority, name, match), match);
}

void ReplySigner::prove_delegation(zones::NameView cut, const zones::Match& match) noexcept {
  const std::optional<zones::RRset> ds = match.node.find(zones::RecordType::kDs);
  add_signed(
      ds ? static_set(Section::kAuthority, cut, *ds) : make_nsec(Section::kAuthority, cut, match),
      match);
}

ReplySet ReplySigner::make_nsec(Section section, zones::NameView name,
                                const zones::Match& match) noexcept {
  const auto key_types =
      is_apex(name) ? signatures().of(zone_).keys.types() : std::span<const zones::RecordType>();
  const zones::CompactNsec& nsec =
      reply_.nsec.emplace(zone_, zones::Name::folded(name), match, key_types);
  return {.section = section,
          .type = zones::RecordType::kNsec,
          .ttl = zone_.negative_soa().ttl,  // RFC 9077 §3.
          .owner = name,
          .data = nsec.rdatas()};
}

void ReplySigner::add_signed(const ReplySet& set, const zones::Match& match) noexcept {
  reply_.sets.add(set);
  if (is_wanted()) sign_static(match);
}

zones::RdataList ReplySigner::rrsigs_of(const ReplySet& set, uint32_t ttl,
                                        const zones::Match& match) noexcept {
  const uint64_t key = SignatureTable::key_of(set.type);
  zones::RdataList rrsigs;
  if (is_apex(set.owner)) {
    rrsigs = made_ahead(signatures().of(zone_).apex, key);
  } else if (const auto service = match.node.service();
             service && need_of(match) == SigningNeed::kRealName) {
    rrsigs = made_ahead(signatures().services[*service], key);
  }
  return rrsigs.empty() ? make_now(set, ttl, match) : rrsigs;
}

// Should the clock leap, or renewal stall, signing falls to the workers and answers stay valid.
zones::RdataList ReplySigner::made_ahead(const SignatureTable& table, uint64_t key) const noexcept {
  return signatures().validity.is_usable(query_.now) ? table.find(key).rrsigs : zones::RdataList();
}

zones::RdataList ReplySigner::make_now(const ReplySet& set, uint32_t ttl,
                                       const zones::Match& match) noexcept {
  if (online_ == nullptr || lacks_signature_) return {};
  const bool is_proven = query_.transport == Transport::kTcp || query_.has_valid_cookie();
  return online_->sign(canonical_set(set, ttl),
                       signatures().of(zone_).keys.roles().signers_of(set.type),
                       {need_of(match), is_proven, query_.now});
}

void ReplySigner::add_rrsigs(const ReplySet& covered, zones::RdataList rrsigs) noexcept {
  lacks_signature_ = lacks_signature_ || rrsigs.empty();
  // Filled in place, like the steered set that it may follow.
  ReplySet& set = reply_.sets.emplace();
  set.section = covered.section;
  set.type = zones::RecordType::kRrsig;
  set.ttl = covered.ttl;
  set.owner = covered.owner;
  set.data = rrsigs;
}

}  // namespace gslb::query
