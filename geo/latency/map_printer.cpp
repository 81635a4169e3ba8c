#include <fmt/format.h>

#include "base/text.h"
#include "geo/latency/map.h"

namespace gslb::geo {
namespace {

void print_evidence(const LatencyMap& map, const Evidence& evidence, std::string& text) {
  if (evidence == Evidence()) return;
  text += " | ";
  text += to_string(evidence.level);
  if (evidence.is_waiting) text += " waiting";
  if (evidence.newest) text += " newest=" + format_rfc3339(*evidence.newest);
  for (const auto& [region, count, median_ms] : evidence.measurements) {
    text += fmt::format(" {}={}ms/{}", map.regions[region], median_ms, count);
  }
}

}  // namespace

std::string LatencyMap::describe(const MapClients& clients) const {
  std::string text = clients.network ? clients.network->to_string() : "";
  if (clients.country) {
    if (clients.network) text += " country=";
    text += clients.country->known() ? clients.country->to_string() : std::string(kNoCountry);
  }
  if (clients.nearest) text += " nearest=" + regions[*clients.nearest];
  return text;
}

std::string to_text(const LatencyMap& map) {
  std::string text = fmt::format(
      "# A latency map for gslbd: clients, then their regions in order, then the evidence.\n"
      "version {}\n",
      LatencyMap::kVersion);
  if (map.built) text += fmt::format("built {}\n", format_rfc3339(*map.built));
  if (map.lists_all_regions) text += fmt::format("regions {}\n", join(map.regions, " "));
  for (const MapEntry& entry : map.entries) {
    text += map.describe(entry.clients);
    for (const MapRegion region : entry.order) {
      text += ' ';
      text += map.regions[region];
    }
    print_evidence(map, entry.evidence, text);
    text += '\n';
  }
  return text;
}

}  // namespace gslb::geo
