#include "server/guards/moves.h"

#include <map>

#include "server/query/reachability.h"

namespace gslb::guards {
namespace {

std::string say_moved(std::string_view name, std::string_view file) {
  return fmt::format("{} would be lost, since it has moved to {}, which is held back", name, file);
}

std::optional<zones::Node> own_node(const zones::ZoneSet& all, zones::NameView name) {
  const zones::Zone* zone = all.find(name);
  return zone != nullptr ? zone->find(name) : std::nullopt;
}

// Empty unless it has a CNAME that is written out.
std::string cname_at(const std::optional<zones::Node>& node) {
  const auto cname = node ? node->find(zones::RecordType::kCname) : std::nullopt;
  if (!cname || cname->rdatas.empty()) return "";
  return zones::Name::folded(zones::NameView(*cname->rdatas.begin())).to_string();
}

}  // namespace

bool object_to_service_moves(std::span<const std::string> gone, const std::string& key,
                             const config::SourceFiles& files, Objections& objections) {
  for (const std::string& name : gone) {
    const auto held = files.held_names.find(name);
    if (held == files.held_names.end()) continue;
    objections.push_back({say_moved(name, held->second), key});
    return true;
  }
  return false;
}

void object_to_zone_moves(const zones::ZoneSet& before, const zones::ZoneSet& after,
                          const config::SourceFiles& files, Objections& objections) {
  std::map<std::string, std::string_view> awaited;  // The file for each name that leads nowhere.
  for (const auto& [word, file] : files.held_names) {
    const Result<zones::Name> name = zones::Name::parse(word);
    if (!name || after.find(*name) == nullptr) continue;
    const auto is = own_node(after, *name);
    if (is && query::leads_somewhere(*is)) continue;
    const auto was = own_node(before, *name);
    if (was && query::leads_somewhere(*was) && !was->has_service()) {
      objections.push_back({say_moved(word, file)});
    } else if (!query::leads_somewhere(after, *name)) {
      awaited.emplace(name->to_string(), file);
    }
  }
  if (awaited.empty()) return;
  for (const auto& zone : after.all()) {
    if (zone->is_secondary() || zone.get() == before.find(zone->origin())) continue;
    zone->for_each_node([&](zones::NameView name, zones::Node node) {
      const auto held = awaited.find(cname_at(node));
      if (held == awaited.end() || cname_at(own_node(before, name)) == held->first) return;
      if (before.find(name) == nullptr || !query::leads_somewhere(before, name)) return;
      objections.push_back({say_moved(name.to_string(), held->second)});
    });
  }
}

}  // namespace gslb::guards
