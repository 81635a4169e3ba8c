#include "tools/ttl/model/drill.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace gslb::ttl {
namespace {

std::optional<std::string> most_abandoned(const std::vector<Watch>& watches) {
  std::map<std::string, int> departures;
  for (const Watch& watch : watches) {
    for (size_t next = 1; next < watch.spells.size(); ++next) {
      for (const std::string& target : watch.spells[next - 1].targets) {
        if (!watch.spells[next].targets.contains(target)) ++departures[target];
      }
    }
  }
  if (departures.empty()) return std::nullopt;
  return std::ranges::max_element(departures, {}, [](const auto& one) { return one.second; })
      ->first;
}

struct Stay {
  Time last_stale;
  std::optional<Time> first_fresh;

  [[nodiscard]] Time end() const {
    return first_fresh ? last_stale + (*first_fresh - last_stale) / 2 : kNever;
  }
};

// It goes by the last time that the watch left the target: a resolver with several caches behind
// one address gives the old answer and the new by turns.
std::optional<Stay> stay_at(const std::string& target, const Watch& watch) {
  std::optional<Stay> stay;
  for (size_t index = 0; index < watch.spells.size(); ++index) {
    if (!watch.spells[index].targets.contains(target)) continue;
    const Watch::Spell& spell = watch.spells[index];
    if (index + 1 < watch.spells.size() && !watch.spells[index + 1].targets.contains(target)) {
      stay = {spell.last, watch.spells[index + 1].first};
    } else if (!stay || !stay->first_fresh) {
      stay = {spell.last, std::nullopt};
    }
  }
  return stay;
}

}  // namespace

void Watch::note(const PollReply& reply, Time asked, Time answered) {
  if (!spells.empty() && asked < spells.back().last) return;  // Overtaken by a later reply.
  if (spells.empty()) scope = std::min(reply.scope, subnet.length);
  if (spells.empty() || spells.back().targets != reply.targets) {
    spells.push_back({reply.targets, answered, asked});
  }
  spells.back().last = asked;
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

std::optional<Drill> analyse(const DrillLog& log, const std::optional<std::string>& target) {
  const std::optional<std::string> left = target ? target : most_abandoned(log.watches);
  if (!left) return std::nullopt;

  std::vector<std::pair<const Watch*, Stay>> stays;
  Time first_move = kNever;
  Time withdrawn = kNever;
  for (const Watch& watch : log.watches) {
    const std::optional<Stay> stay = stay_at(*left, watch);
    if (!stay) continue;
    if (watch.is_nameserver) {
      withdrawn = std::min(withdrawn, stay->first_fresh.value_or(kNever));
    } else {
      first_move = std::min(first_move, stay->end());
      stays.emplace_back(&watch, *stay);
    }
  }
  const Time detected = withdrawn != kNever ? withdrawn : first_move;
  if (detected == kNever || stays.empty()) return std::nullopt;

  const Time zero = std::min(log.failed_at.value_or(kNever), detected);
  Drill drill{.target = *left,
              .from_failure = log.failed_at.has_value(),
              .detected = to_seconds(detected - zero),
              .detected_at_nameserver = withdrawn != kNever,
              .ended = to_seconds(log.ended_at - zero)};
  for (const auto& [watch, stay] : stays) {
    Move& move =
        drill.moves.emplace_back(Move{watch->server,
                                      watch->subnet,
                                      {watch->subnet.address.masked(watch->scope), watch->scope},
                                      to_seconds(stay.last_stale - zero)});
    if (stay.first_fresh) move.first_fresh = to_seconds(*stay.first_fresh - zero);
  }
  return drill;
}

}  // namespace gslb::ttl
