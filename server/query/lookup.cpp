#include "server/query/lookup.h"

#include <algorithm>

#include "server/query/additional.h"
#include "server/query/reply_signer.h"
#include "server/query/signatures.h"
#include "server/query/steered_sets.h"
#include "zones/wire/rdata.h"

namespace gslb::query {
namespace {

// Owners are always taken from the name in hand as it was spelled, in the question or in a CNAME.
// So the client's letter case comes back, and each owner compresses to a pointer.
class Lookup {
 public:
  Lookup(const Snapshot& snapshot, const Query& query, const zones::Zone& zone, ReplySigner* signer,
         Reply& reply) noexcept
      : snapshot_(snapshot),
        query_(query),
        zone_(zone),
        signer_(signer),
        reply_(reply),
        spelled_(query.spelled),
        folded_(query.name) {}

  void run() noexcept {
    reply_.authoritative = true;
    std::optional<zones::NameView> target =
        query_.lead.match ? answer_name(*query_.lead.match) : answer_name(zone_.match(folded_));
    for (size_t length = 1; target && length < kMaxChainLength && follow(*target); ++length) {
      target = answer_name(zone_.match(folded_));
    }
  }

 private:
  // Returns the name to go on with, if this one is an alias.
  std::optional<zones::NameView> answer_name(const zones::Match& match) noexcept {
    const zones::NameView encloser = spelled_.suffix(match.encloser_size);
    switch (match.kind) {
      case zones::Match::Kind::kExact:
      case zones::Match::Kind::kWildcard:
        if (!match.node.is_cut() || query_.type == zones::RecordType::kDs)
          return answer_from(match);
        [[fallthrough]];
      case zones::Match::Kind::kBelowCut:
        refer(encloser, match);
        break;
      case zones::Match::Kind::kBelowDname:
        return redirect(encloser, match);
      case zones::Match::Kind::kAbsent:
        if (!is_signing() || !answer_from_signer(match)) deny(match);
        break;
    }
    return std::nullopt;
  }

  std::optional<zones::NameView> answer_from(const zones::Match& match) noexcept {
    if (answer_from_signer(match)) return std::nullopt;
    std::optional<zones::RRset> alias;
    for (const zones::RRset rrset : match.node.rrsets()) {
      // ANY gets one RRset (RFC 8482 §4.1).
      if (rrset.type == query_.type || query_.type == zones::RecordType::kAny) {
        answer_with(rrset, match);
        return std::nullopt;
      }
      if (rrset.type == zones::RecordType::kCname) alias = rrset;
    }
    if (!alias) {
      deny(match);
      return std::nullopt;
    }
    answer_with(*alias, match);
    // What lies behind a steered CNAME would be cached under its scope (RFC 7871 §7.2.1).
    if (alias->is_steered()) return std::nullopt;
    return zones::NameView(alias->rdatas.front());
  }

  bool answer_from_signer(const zones::Match& match) noexcept {
    return signer_ != nullptr && is_made_by_signing(query_.type) &&
           signer_->answer(spelled_, match);
  }

  void answer_with(const zones::RRset& rrset, const zones::Match& match) noexcept {
    if (rrset.is_steered()) {
      if (is_signing()) signer_->prefetch(rrset.service);
      const auto fingerprint = add_steered_set(snapshot_, query_, spelled_, rrset, reply_);
      if (is_signing() && fingerprint) signer_->sign_steered(rrset, *fingerprint, match);
      return;
    }
    add_own(Section::kAnswer, spelled_, rrset, match);
    // Each would cost a signature, and the resolver may well not need it.
    if (!is_signing()) add_related_sets(snapshot_.catalog->zones, zone_, spelled_, rrset, reply_);
  }

  // RFC 6672 §3.2.
  std::optional<zones::NameView> redirect(zones::NameView owner,
                                          const zones::Match& match) noexcept {
    const zones::RRset dname = match.node.get(zones::RecordType::kDname);
    add_own(Section::kAnswer, owner, dname, match);
    const auto target = zones::Name::join(spelled_.labels_before(owner.size()),
                                          zones::NameView(dname.rdatas.front()));
    if (!target) {
      reply_.rcode = Rcode::kYxDomain;
      return std::nullopt;
    }
    const zones::NameView kept = reply_.synthesised.add(*target);
    reply_.sets.add(
        {.type = zones::RecordType::kCname, .ttl = dname.ttl, .owner = spelled_, .data = kept});
    if (query_.type == zones::RecordType::kCname || query_.type == zones::RecordType::kAny)
      return std::nullopt;
    return kept;
  }

  void refer(zones::NameView cut, const zones::Match& match) noexcept {
    // AA speaks of the first name in the answer (RFC 1035 §4.1.1).
    reply_.authoritative = !reply_.sets.empty();
    const zones::RRset nameservers = match.node.get(zones::RecordType::kNs);
    reply_.sets.add(static_set(Section::kAuthority, cut, nameservers));
    if (is_signing()) signer_->prove_delegation(cut, match);
    add_glue(snapshot_.catalog->zones, zone_, cut, nameservers, reply_);
  }

  void deny(const zones::Match& match) noexcept {
    if (match.kind == zones::Match::Kind::kAbsent) reply_.rcode = Rcode::kNxDomain;
    reply_.sets.add(static_set(Section::kAuthority, spelled_.suffix(zone_.origin().size()),
                               zone_.negative_soa()));
    if (is_signing()) signer_->prove_denial(spelled_, match);
  }

  // False when the chain leaves the zone, or loops.
  bool follow(zones::NameView target) noexcept {
    if (is_answered(target, zones::RecordType::kCname)) return false;
    spelled_ = target;
    folded_target_.assign_folded(target);
    folded_ = folded_target_;
    return find_zone(snapshot_.catalog->zones, folded_, query_.type) == &zone_;
  }

  [[nodiscard]] bool is_answered(zones::NameView owner, zones::RecordType type) const noexcept {
    return std::ranges::any_of(
        reply_.sets, [&](const ReplySet& set) { return set.type == type && set.owner == owner; });
  }

  [[nodiscard]] bool is_signing() const noexcept {
    return signer_ != nullptr && signer_->is_wanted();
  }

  // Adds a static set for which the zone is the authority.
  void add_own(Section section, zones::NameView owner, const zones::RRset& rrset,
               const zones::Match& match) noexcept {
    // A chain may pass one DNAME twice.
    if (rrset.type == zones::RecordType::kDname && is_answered(owner, rrset.type)) return;
    reply_.sets.add(static_set(section, owner, rrset));
    if (is_signing()) signer_->sign_static(match);
  }

  const Snapshot& snapshot_;
  const Query& query_;
  const zones::Zone& zone_;
  ReplySigner* signer_;  // Null unless the zone is signed.
  Reply& reply_;
  zones::NameView spelled_;
  zones::NameView folded_;
  zones::Name folded_target_;
};

}  // namespace

// A DS record lives on the parent's side of a cut (RFC 4035 §3.1.4.1).
const zones::Zone* find_zone(const zones::ZoneSet& zones, zones::NameView name,
                             zones::RecordType type) noexcept {
  const zones::Zone* zone = zones.find(name);
  if (type != zones::RecordType::kDs || zone == nullptr) return zone;
  if (name.size() != zone->origin().size() || name.is_root()) return zone;

  const zones::Zone* parent = zones.find(name.parent());
  if (parent == nullptr) return zone;
  const zones::Match match = parent->match(name);
  return match.kind == zones::Match::Kind::kExact && match.node.is_cut() ? parent : zone;
}

void look_up(const Snapshot& snapshot, const Query& query, OnlineSigner* signer,
             Reply& reply) noexcept {
  const zones::Zone* zone = query.lead.zone;
  if (zone == nullptr) zone = find_zone(snapshot.catalog->zones, query.name, query.type);
  if (zone == nullptr) {
    reply.rcode = Rcode::kRefused;
    reply.extended_error = ExtendedError::kNotAuthoritative;
    return;
  }
  if (!zone->can_answer()) return reply.fail(ExtendedError::kNotReady);
  const bool is_signed = zone->keys() != nullptr;
  ReplySigner reply_signer(snapshot, query, *zone, signer, reply);
  if (is_signed && snapshot.signatures == nullptr &&
      (reply_signer.is_wanted() || is_made_by_signing(query.type))) {
    return reply.fail(ExtendedError::kNotReady);
  }
  Lookup(snapshot, query, *zone, is_signed ? &reply_signer : nullptr, reply).run();
  if (is_signed) reply_signer.finish();
}

}  // namespace gslb::query
