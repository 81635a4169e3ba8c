#include "server/query/lookup.h"

#include <algorithm>

#include "server/query/additional.h"
#include "server/query/steered_sets.h"
#include "zones/rdata.h"

namespace gslb {
namespace {

// A DS record lives on the parent's side of a cut (RFC 4035 §3.1.4.1).
const Zone* find_zone(const ZoneSet& zones, NameView name, RecordType type) noexcept {
  const Zone* zone = zones.find(name);
  if (type != RecordType::kDs || zone == nullptr) return zone;
  if (name.size() != zone->origin().size() || name.is_root()) return zone;

  const Zone* parent = zones.find(name.parent());
  if (parent == nullptr) return zone;
  const Match match = parent->match(name);
  return match.kind == Match::Kind::kExact && match.node.is_cut() ? parent : zone;
}

// Owners are always taken from the name in hand as it was spelled, in the question or in a CNAME.
// So the client's letter case comes back, and each owner compresses to a pointer.
class Lookup {
 public:
  Lookup(const Snapshot& snapshot, const Query& query, const Zone& zone, Reply& reply) noexcept
      : snapshot_(snapshot),
        query_(query),
        zone_(zone),
        reply_(reply),
        spelled_(query.spelled),
        folded_(query.name) {}

  void run() noexcept {
    reply_.authoritative = true;
    for (size_t length = 1;; ++length) {
      const std::optional<NameView> target = answer_name();
      if (!target || length == kMaxChainLength || !follow(*target)) return;
    }
  }

 private:
  // Returns the name to go on with, if this one is an alias.
  std::optional<NameView> answer_name() noexcept {
    const Match match = zone_.match(folded_);
    const NameView encloser = spelled_.suffix(match.encloser_size);
    switch (match.kind) {
      case Match::Kind::kExact:
      case Match::Kind::kWildcard:
        if (!match.node.is_cut() || query_.type == RecordType::kDs) return answer_from(match.node);
        [[fallthrough]];
      case Match::Kind::kBelowCut:
        refer(encloser, match.node);
        break;
      case Match::Kind::kBelowDname:
        return redirect(encloser, match.node);
      case Match::Kind::kAbsent:
        deny(Rcode::kNxDomain);
        break;
    }
    return std::nullopt;
  }

  std::optional<NameView> answer_from(Node node) noexcept {
    std::optional<RRset> alias;
    for (const RRset rrset : node.rrsets()) {
      // ANY gets one RRset (RFC 8482 §4.1).
      if (rrset.type == query_.type || query_.type == RecordType::kAny) {
        answer_with(rrset);
        return std::nullopt;
      }
      if (rrset.type == RecordType::kCname) alias = rrset;
    }
    if (!alias) {
      deny(Rcode::kNoError);
      return std::nullopt;
    }
    answer_with(*alias);
    // What lies behind a steered CNAME would be cached under its scope (RFC 7871 §7.2.1).
    if (alias->is_steered()) return std::nullopt;
    return NameView(alias->rdatas.front());
  }

  void answer_with(const RRset& rrset) noexcept {
    if (rrset.is_steered()) {
      add_steered_set(snapshot_, query_, spelled_, rrset, reply_);
      return;
    }
    add(Section::kAnswer, spelled_, rrset);
    add_related_sets(snapshot_.catalog->zones, zone_, spelled_, rrset, reply_);
  }

  // RFC 6672 §3.2.
  std::optional<NameView> redirect(NameView owner, Node node) noexcept {
    const RRset dname = node.get(RecordType::kDname);
    add(Section::kAnswer, owner, dname);
    const auto target =
        Name::join(spelled_.labels_before(owner.size()), NameView(dname.rdatas.front()));
    if (!target) {
      reply_.rcode = Rcode::kYxDomain;
      return std::nullopt;
    }
    const NameView kept = reply_.synthesised.add(*target);
    reply_.sets.add(
        {.type = RecordType::kCname, .ttl = dname.ttl, .owner = spelled_, .data = kept});
    if (query_.type == RecordType::kCname || query_.type == RecordType::kAny) return std::nullopt;
    return kept;
  }

  void refer(NameView cut, Node node) noexcept {
    // AA speaks of the first name in the answer (RFC 1035 §4.1.1).
    reply_.authoritative = !reply_.sets.empty();
    const RRset nameservers = node.get(RecordType::kNs);
    add(Section::kAuthority, cut, nameservers);
    add_glue(snapshot_.catalog->zones, zone_, cut, nameservers, reply_);
  }

  void deny(Rcode rcode) noexcept {
    reply_.rcode = rcode;
    add(Section::kAuthority, spelled_.suffix(zone_.origin().size()), zone_.negative_soa());
  }

  // False when the chain leaves the zone, or loops.
  bool follow(NameView target) noexcept {
    if (is_answered(target, RecordType::kCname)) return false;
    spelled_ = target;
    folded_target_.assign_folded(target);
    folded_ = folded_target_;
    return find_zone(snapshot_.catalog->zones, folded_, query_.type) == &zone_;
  }

  [[nodiscard]] bool is_answered(NameView owner, RecordType type) const noexcept {
    return std::ranges::any_of(
        reply_.sets, [&](const ReplySet& set) { return set.type == type && set.owner == owner; });
  }

  // A chain may pass one DNAME twice.
  void add(Section section, NameView owner, const RRset& rrset) noexcept {
    if (rrset.type == RecordType::kDname && is_answered(owner, rrset.type)) return;
    reply_.sets.add(static_set(section, owner, rrset));
  }

  const Snapshot& snapshot_;
  const Query& query_;
  const Zone& zone_;
  Reply& reply_;
  NameView spelled_;
  NameView folded_;
  Name folded_target_;
};

}  // namespace

void look_up(const Snapshot& snapshot, const Query& query, Reply& reply) noexcept {
  const Zone* zone = find_zone(snapshot.catalog->zones, query.name, query.type);
  if (zone == nullptr) {
    reply.rcode = Rcode::kRefused;
    reply.extended_error = ExtendedError::kNotAuthoritative;
    return;
  }
  Lookup(snapshot, query, *zone, reply).run();
}

}  // namespace gslb
