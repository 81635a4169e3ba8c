#include "tools/ttl/model/drill.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <tuple>

namespace gslb::ttl {
namespace {

// Resolvers count whole seconds, and nameservers probe at different moments.
constexpr Duration kSlack = 3s;

struct Stay {
  const Watch* watch;
  Time last_stale;
  std::optional<Time> first_fresh;
  std::optional<Time> last_given;  // By a nameserver, as far as can be told.

  [[nodiscard]] Time end() const {
    return first_fresh ? last_stale + (*first_fresh - last_stale) / 2 : kNever;
  }
  [[nodiscard]] bool ended_before(Time time) const { return first_fresh && *first_fresh < time; }
};

// A resolver got an answer one whole TTL before it expires. One that does not count TTLs down, as
// when it serves stale answers, tells nothing.
std::optional<Time> last_given(const std::string& target, const Watch& watch,
                               const Watch::Spell& spell) {
  if (watch.is_nameserver) return spell.last;
  const auto expiry = spell.expiries.find(target);
  if (expiry == spell.expiries.end()) return std::nullopt;
  return expiry->second - watch.ttls.at(target).longest;
}

// It goes by the last time that the watch left the target: a resolver with several caches behind
// one address gives the old answer and the new by turns.
std::optional<Stay> stay_at(const std::string& target, const Watch& watch) {
  std::optional<Stay> stay;
  std::optional<Time> given;
  for (size_t index = 0; index < watch.spells.size(); ++index) {
    const Watch::Spell& spell = watch.spells[index];
    if (!spell.targets.contains(target)) continue;
    given = std::max(given, last_given(target, watch, spell));
    if (index + 1 < watch.spells.size() && !watch.spells[index + 1].targets.contains(target)) {
      stay = {&watch, spell.last, watch.spells[index + 1].first, given};
    } else if (!stay || !stay->first_fresh) {
      stay = {&watch, spell.last, std::nullopt, given};
    }
  }
  return stay;
}

// The nameservers' ceasing to give out a target.
struct Withdrawal {
  Time at = kNever;
  Time moves_from{};          // Those before this had another cause.
  bool gradual = false;       // Such moves led up to it.
  bool before_ready = false;  // Nobody was seen to be given it once the drill could start.
};

// The witnesses are all a nameserver's, or all resolvers'.
std::optional<Withdrawal> find_withdrawal(const std::vector<Stay>& witnesses, const DrillLog& log,
                                          std::chrono::seconds ttl) {
  if (witnesses.empty()) return std::nullopt;
  const Duration slack = log.round + kSlack;
  const Time given = std::ranges::max(witnesses, {}, &Stay::last_given).last_given.value_or(Time{});
  const bool some_remain =
      std::ranges::any_of(witnesses, [](const Stay& stay) { return !stay.first_fresh; });
  if (some_remain && log.ended_at - given <= slack) return std::nullopt;

  const Time ready = log.ready_at.value_or(Time{});
  Withdrawal withdrawal{.moves_from = std::max(given - slack, log.failed_at ? ready : Time{}),
                        .before_ready = given != Time{} && given + slack < ready};
  for (const Stay& stay : witnesses) {
    if (!stay.first_fresh) continue;
    if (stay.ended_before(withdrawal.moves_from)) {
      withdrawal.gradual |= !stay.ended_before(withdrawal.moves_from - ttl - slack);
    } else {
      const Time moved = stay.watch->is_nameserver ? *stay.first_fresh : stay.end();
      withdrawal.at = std::min(withdrawal.at, std::max(moved, given));
    }
  }
  return withdrawal.at == kNever ? std::nullopt : std::optional(withdrawal);
}

void add_move(Drill& drill, Stay stay, const Withdrawal& withdrawal, Time zero) {
  const Watch& watch = *stay.watch;
  if (stay.ended_before(withdrawal.moves_from)) {
    ++drill.earlier_moves;
    const Watch::Spell& latest = watch.spells.back();
    const bool was_back = latest.targets.contains(drill.target) && latest.first < withdrawal.at;
    if (!was_back) return;
    stay = {&watch, latest.last};
  }
  Move& move =
      drill.moves.emplace_back(Move{watch.server,
                                    watch.subnet,
                                    {watch.subnet.address.masked(watch.scope), watch.scope},
                                    to_seconds(stay.last_stale - zero)});
  if (stay.first_fresh) move.first_fresh = to_seconds(*stay.first_fresh - zero);
}

// Unless the user `named` the target, one that most subnets left gradually has not failed.
std::optional<Drill> drill_of(const std::string& target, bool named, const DrillLog& log) {
  Drill drill{.target = target, .from_failure = log.failed_at.has_value()};
  std::vector<Stay> at_nameserver;
  std::vector<Stay> at_resolvers;
  for (const Watch& watch : log.watches) {
    const std::optional<Stay> stay = stay_at(target, watch);
    if (!stay) continue;
    (watch.is_nameserver ? at_nameserver : at_resolvers).push_back(*stay);
    drill.ttl = std::max(drill.ttl, watch.ttls.at(target).longest);
  }
  drill.detected_at_nameserver = std::ranges::any_of(
      at_nameserver, [](const Stay& stay) { return stay.first_fresh.has_value(); });
  const auto withdrawal =
      find_withdrawal(drill.detected_at_nameserver ? at_nameserver : at_resolvers, log, drill.ttl);
  if (!withdrawal) return std::nullopt;

  const Time zero = std::min(log.failed_at.value_or(kNever), withdrawal->at);
  drill.detected = to_seconds(withdrawal->at - zero);
  drill.ended = to_seconds(log.ended_at - zero);
  for (const Stay& stay : at_resolvers) add_move(drill, stay, *withdrawal, zero);
  if (drill.moves.empty()) return std::nullopt;
  if (named) return drill;
  if (withdrawal->gradual && drill.earlier_moves >= drill.moves.size()) return std::nullopt;
  // Slow start gives each subnet a cache entry. One that many share may just not have been due.
  const bool decided_singly =
      std::ranges::any_of(drill.moves, [](const Move& move) { return move.entry == move.subnet; });
  drill.doubtful =
      !drill.from_failure && (withdrawal->gradual || (withdrawal->before_ready && decided_singly));
  return drill;
}

}  // namespace

void Watch::note(const PollReply& reply, Time asked, Time answered) {
  if (!spells.empty() && asked < spells.back().last) return;  // Overtaken by a later reply.
  if (spells.empty()) scope = std::min(reply.scope, subnet.length);
  Targets targets;
  for (const PollRecord& record : reply.records) targets.insert(record.target);
  if (spells.empty() || spells.back().targets != targets) {
    spells.push_back({std::move(targets), answered, asked});
  }
  Spell& spell = spells.back();
  spell.last = asked;
  for (const PollRecord& record : reply.records) {
    Ttls& seen = ttls[record.target];
    if (record.ttl < seen.latest) {
      Time& expiry = spell.expiries[record.target];
      expiry = std::max(expiry, asked + record.ttl);
    }
    seen = {record.ttl, std::max(seen.longest, record.ttl)};
  }
}

std::optional<double> Move::moved() const {
  return first_fresh ? std::optional(std::midpoint(last_stale, *first_fresh)) : std::nullopt;
}

size_t Drill::unmoved() const {
  return std::ranges::count_if(moves, [](const Move& move) { return !move.first_fresh; });
}

size_t Drill::cache_entries() const {
  std::set<std::pair<SocketAddress, Prefix>> entries;
  for (const Move& move : moves) entries.emplace(move.resolver, move.entry);
  return entries.size();
}

double Drill::stale_share(double time) const {
  const auto stale = std::ranges::count_if(
      moves, [&](const Move& move) { return !move.first_fresh || *move.moved() > time; });
  return static_cast<double>(stale) / static_cast<double>(moves.size());
}

double Drill::last_stale() const {
  return std::ranges::max(moves, {}, &Move::last_stale).last_stale;
}

Targets targets_left(const DrillLog& log) {
  Targets left;
  for (const Watch& watch : log.watches) {
    for (size_t next = 1; next < watch.spells.size(); ++next) {
      std::ranges::set_difference(watch.spells[next - 1].targets, watch.spells[next].targets,
                                  std::inserter(left, left.end()));
    }
  }
  return left;
}

std::optional<Drill> analyse(const DrillLog& log, const std::optional<std::string>& target) {
  if (target) return drill_of(*target, true, log);
  const auto rank = [](const Drill& drill) {
    return std::tuple(drill.moves.size() - drill.unmoved(), !drill.doubtful, drill.ended);
  };
  std::optional<Drill> best;
  for (const std::string& left : targets_left(log)) {
    std::optional<Drill> drill = drill_of(left, false, log);
    if (drill && (!best || rank(*drill) > rank(*best))) best = std::move(drill);
  }
  return best;
}

}  // namespace gslb::ttl
