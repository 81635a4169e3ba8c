#include <algorithm>
#include <tuple>

#include "geo/latency/draft.h"

namespace gslb::geo {
namespace {

// So that a sum which just fits is seen to.
constexpr double kRounding = 1e-6;

// Any change of order counts, since a pool that lacks the first region goes by the second.
bool would_move(const MapDraft& draft, size_t at) {
  return !std::ranges::equal(draft.served(at), draft.held(at));
}

void admit_subnets(MapDraft& draft, double most_moved) {
  double traffic = 0;
  std::vector<size_t> waiting;
  for (size_t at = 0; at < draft.groups.size(); ++at) {
    MapDraft::Group& group = draft.groups[at];
    if (group.level != MapLevel::kSubnet) continue;
    traffic += group.traffic;
    group.is_admitted = !would_move(draft, at);
    if (!group.is_admitted) waiting.push_back(at);
  }
  std::ranges::stable_sort(waiting, std::greater(), [&](size_t at) {
    return std::tuple(first_choice_differs(draft.served(at), draft.held(at)),
                      draft.groups[at].gain_by_moving);
  });
  double room = most_moved * traffic * (1 + kRounding);
  for (const size_t at : waiting) {
    MapDraft::Group& subnet = draft.groups[at];
    subnet.is_admitted = subnet.traffic <= room || at == waiting.front();
    if (subnet.is_admitted) room -= subnet.traffic;
  }
}

// The subnets that have no samples follow their block or country, so they move midway.
bool has_half_moved(const MapDraft& draft, size_t group) {
  double moved = 0;
  double waiting = 0;
  for (size_t at = group + 1;
       at < draft.groups.size() && draft.groups[at].level > draft.groups[group].level; ++at) {
    const MapDraft::Group& inner = draft.groups[at];
    if (would_move(draft, at) || std::ranges::equal(draft.held(at), draft.held(group))) {
      (inner.is_admitted ? moved : waiting) += inner.traffic;
    }
  }
  return moved >= waiting * (1 - kRounding);
}

}  // namespace

void admit_moves(MapDraft& draft, double most_moved) {
  admit_subnets(draft, most_moved);
  for (size_t at = 0; at < draft.groups.size(); ++at) {
    if (draft.groups[at].level == MapLevel::kSubnet) continue;
    draft.groups[at].is_admitted = !would_move(draft, at) || has_half_moved(draft, at);
  }
}

}  // namespace gslb::geo
