#include "server/fleet/view.h"

#include <array>
#include <map>

#include "base/text.h"

namespace gslb {

std::string_view to_string(NodeState state) {
  constexpr std::array<std::string_view, 5> kNames{"voting", "unconfirmed", "unreadable", "unknown",
                                                   "gone"};
  return kNames[static_cast<size_t>(state)];
}

std::vector<std::string> FleetView::warnings() const {
  std::map<std::string, std::vector<std::string>> nodes_by_news;
  for (const NodeView& other : nodes) {
    if (!other.differs_in.empty()) {
      nodes_by_news["the configuration differs in " + join(other.differs_in, ", ") + " on "]
          .push_back(other.name);
    }
    if (other.state == NodeState::kGone)
      nodes_by_news["gone from the fleet: "].push_back(other.name);
    if (other.state == NodeState::kUnreadable) {
      nodes_by_news["this release cannot read the votes of "].push_back(other.name);
    }
  }
  std::vector<std::string> all = problems;
  for (const auto& [news, names] : nodes_by_news) all.push_back(news + join(names, ", "));
  return all;
}

}  // namespace gslb
