#include "tools/importer/gdnsd/resources.h"

#include <algorithm>

#include "server/model/names.h"
#include "tools/importer/gdnsd/address_plugins.h"
#include "zones/file/field_reader.h"

namespace gslb::importer {
namespace {

bool is_meta_plugin(std::string_view plugin) { return plugin == "metafo" || plugin == "geoip"; }

bool is_address_plugin(std::string_view plugin) {
  return plugin == "multifo" || plugin == "simplefo" || plugin == "weighted";
}

const Value* find_in(const Value* hash, std::string_view key) {
  return hash != nullptr ? hash->find(key) : nullptr;
}

const Value* find_among(const std::vector<const Value*>& entries, std::string_view key) {
  const auto found = std::ranges::find(entries, key, &Value::key);
  return found == entries.end() ? nullptr : *found;
}

bool has_address(const Member& member, Family family) {
  return member.node && any_node(*member.node, [family](const Node& node) {
           return std::ranges::count(node.addresses, family, &IpAddress::family) > 0;
         });
}

bool has_two_probed_families(const Member& member) {
  return has_address(member, Family::kIpv4) && has_address(member, Family::kIpv6) &&
         member.node->is_probed();
}

}  // namespace

Resources::Resources(const Value& config, std::string folder, SyntaxReader& syntax,
                     Description& description, Findings& findings)
    : plugins_(config.find("plugins")),
      folder_(std::move(folder)),
      syntax_(syntax),
      description_(description),
      findings_(findings),
      service_types_(config.find("service_types"), findings) {
  for (const Value* plugin : Stanza(plugins_, findings).rest()) {
    const Stanza must_be_a_hash(plugin, findings);
  }
}

const Value* Resources::plugin_stanza(std::string_view plugin) const {
  return find_in(plugins_, plugin);
}

NodePtr Resources::find(const std::string& reference, const SourceLocation& where) {
  if (const auto known = by_reference_.find(reference); known != by_reference_.end()) {
    if (!known->second) findings_.loss(where, "left out, since nothing of {} is kept", reference);
    return known->second;
  }
  if (being_read_.size() == kMaxReferenceDepth || !being_read_.insert(reference).second) {
    findings_.error(where, "{} leads back to itself, or lies more than {} references deep",
                    zones::excerpt(reference), kMaxReferenceDepth);
    return nullptr;
  }
  NodePtr tree = findings_.failed() ? nullptr : read_named(reference, where);
  being_read_.erase(reference);
  return by_reference_[reference] = std::move(tree);
}

NodePtr Resources::read_named(const std::string& reference, const SourceLocation& where) {
  const size_t mark = reference.find('!');
  const std::string plugin = reference.substr(0, mark);
  std::string name = mark == std::string::npos ? "" : reference.substr(mark + 1);
  if (plugin == "null") {
    return std::make_shared<Node>(
        Node{.name = plugin, .where = where, .addresses = {{}, IpAddress(Family::kIpv6, {})}});
  }
  if (plugin != "static" && !is_meta_plugin(plugin) && !is_address_plugin(plugin)) {
    findings_.loss(where, "left out: the plugin {} has no counterpart", zones::excerpt(plugin));
    return nullptr;
  }

  const Value* resources = plugin_stanza(plugin);
  std::string only;
  if (is_meta_plugin(plugin)) {
    resources = find_in(resources, "resources");
    if (const size_t slash = name.find('/'); slash != std::string::npos) {
      only = name.substr(slash + 1);
      name.resize(slash);
    }
  }
  const Value* value = find_in(resources, name);
  if (value == nullptr) {
    findings_.error(where, "{} has no resource {}", plugin, zones::excerpt(name));
    return nullptr;
  }
  used_.insert(value);
  return plugin == "static" ? fixed(name, *value) : read(plugin, name, *value, {}, only);
}

NodePtr Resources::read(const std::string& plugin, const std::string& name, const Value& value,
                        Inherited inherited, const std::string& only) {
  const Value* top = plugin_stanza(plugin);
  if (is_address_plugin(plugin)) {
    for (const char* key : {"service_types", "up_thresh", "ignore_health", "multi"}) {
      inherited.push_back(find_in(top, key));
    }
    return read_address_resource({plugin, name, &value, inherited}, service_types_, findings_);
  }
  for (const Value* entry : Stanza(top, findings_).rest()) {
    const std::string& key = entry->key;
    if (key == "resources" || key == "maps" || key == "undefined_datacenters_ok") continue;
    inherited.push_back(entry);
  }
  return read_meta(plugin == "geoip", {name, &value, only}, inherited);
}

NodePtr Resources::read_meta(bool is_geoip, Meta meta, const Inherited& inherited) {
  Stanza stanza(meta.value, findings_);
  for (const Value* entry : inherited) stanza.inherit(entry);
  // Written within a dcmap, its `plugin` is what made it metafo's, and goes no further down.
  if (!used_.contains(meta.value)) stanza.take("plugin");
  const Value* order = stanza.require(is_geoip ? "map" : "datacenters");
  const bool skip_first = stanza.boolean("skip_first").value_or(false);
  meta.dcmap = stanza.require("dcmap");
  meta.bequeathed = stanza.rest();
  if (order == nullptr || Stanza(meta.dcmap, findings_).rest().empty()) {
    findings_.error(meta.value->where, "{} needs datacenters, and a dcmap for them", meta.name);
    return nullptr;
  }
  const GeoMap* map = is_geoip ? find_map(*order) : nullptr;
  if (is_geoip && map == nullptr) return nullptr;
  const auto names = is_geoip ? map->datacenters : texts_of(*order, findings_);
  for (const Value& entry : meta.dcmap->items) {
    if (std::ranges::count(names, entry.key) > 0) continue;
    findings_.error(entry.where, "{} has no datacenter {}", meta.name, zones::excerpt(entry.key));
    return nullptr;
  }
  if (meta.only.empty()) {
    return is_geoip ? read_geoip(meta, *map, skip_first) : read_metafo(meta, *order, skip_first);
  }
  const NodePtr node = read_datacenter(meta, meta.only);
  if (!node) return nullptr;
  // No rule will name it here, so its region must be open to all.
  const bool is_open =
      is_geoip && !description_.regions.at(map->regions.at(meta.only)).only_by_rule;
  const std::string region =
      is_open ? map->regions.at(meta.only) : description_.regions.add(meta.only);
  return make_choice({.members = {{node, meta.only, region}}}, findings_);
}

NodePtr Resources::read_metafo(const Meta& meta, const Value& order, bool skip_first) {
  std::vector<std::string> names = texts_of(order, findings_);
  if (skip_first && names.size() > 1) names.erase(names.begin());
  Node choice{.name = meta.name, .where = meta.value->where, .policy = Policy::kFailover};
  for (const std::string& name : names) {
    if (std::ranges::count(choice.members, name, &Member::label) > 0) continue;
    choice.members.push_back({read_datacenter(meta, name), name, description_.regions.add(name)});
  }
  return choose_datacenter(std::move(choice));
}

NodePtr Resources::read_geoip(const Meta& meta, const GeoMap& map, bool skip_first) {
  Node choice{.name = meta.name, .where = meta.value->where};
  choice.rules = rules_for(meta, map, skip_first);
  if (skip_first && map.uses_distance) {
    findings_.loss(choice.where,
                   "{} has skip_first, but clients who go by distance get the nearest", meta.name);
  }
  std::set<std::string_view> named;
  for (const auto& ranking : choice.rules->rankings) named.insert(ranking.begin(), ranking.end());
  for (const std::string& name : map.datacenters) {
    const Value* entry = meta.dcmap->find(name);
    if (entry == nullptr) continue;
    const std::string& region = map.regions.at(name);
    if (map.uses_distance || named.contains(region)) {
      choice.members.push_back({read_datacenter(meta, name), name, region});
    } else {
      findings_.note(entry->where, "no client of {} is ever sent to {}; it is left out", meta.name,
                     name);
    }
  }
  return choose_datacenter(std::move(choice));
}

std::shared_ptr<const Rules> Resources::rules_for(const Meta& meta, const GeoMap& map,
                                                  bool skip_first) {
  std::vector<std::string> key{map.name, skip_first ? "-second" : ""};
  for (const auto& [name, position] : meta.dcmap->positions) key.push_back(name);
  std::shared_ptr<const Rules>& known = rules_[key];
  if (known) return known;

  Rules rules{key[0] + key[1]};
  for (size_t i = 0; i < map.rules.size(); ++i) {
    Rule rule{map.rules[i].kind, map.rules[i].key};
    for (const std::string& name : map.rules[i].regions) {
      if (meta.dcmap->find(name) != nullptr) rule.regions.push_back(map.regions.at(name));
    }
    if (skip_first && rule.regions.size() > 1) rule.regions.erase(rule.regions.begin());
    if (rule.regions.empty()) {
      findings_.loss(map.places[i],
                     "this list leaves its clients without an answer, which gslbd never does; they "
                     "follow the wider rule");
      if (rule.kind != RuleKind::kDefault) continue;
      for (const std::string& name : map.datacenters) rule.regions.push_back(map.regions.at(name));
    }
    rules.list.push_back(std::move(rule));
  }
  return known = share_rules(std::move(rules));
}

NodePtr Resources::read_datacenter(const Meta& meta, const std::string& name) {
  const Value* value = meta.dcmap->find(name);
  if (value == nullptr) {
    findings_.error(meta.dcmap->where, "the dcmap lacks {}", zones::excerpt(name));
    return nullptr;
  }
  const Value* chosen = value->find("plugin");
  if (chosen == nullptr) chosen = find_among(meta.bequeathed, "plugin");
  std::string plugin = chosen != nullptr ? chosen->text : "multifo";
  if (value->text.starts_with('%')) return find(value->text.substr(1), value->where);
  if (value->text.starts_with('!')) return find(plugin + value->text, value->where);

  const std::string full_name = meta.name + "-" + name;
  if (value->is_text() && !IpAddress::parse(value->text)) {
    NodePtr leaf = fixed(full_name, *value);
    if (leaf) service_types_.monitor(*leaf, find_among(meta.bequeathed, "service_types"));
    return leaf;
  }
  if (!value->is_hash()) plugin = "multifo";
  const bool nests_metafo = plugin == "metafo" && value->find("dcmap") != nullptr;
  if (!is_address_plugin(plugin) && !nests_metafo) {
    findings_.loss(value->where, "left out, since the plugin {} is not known here",
                   zones::excerpt(plugin));
    return nullptr;
  }
  return read(plugin, full_name, *value, meta.bequeathed);
}

NodePtr Resources::choose_datacenter(Node choice) {
  if (std::ranges::any_of(choice.members, has_two_probed_families)) {
    findings_.note(choice.where,
                   "{}: A and AAAA fail over separately, where gdnsd leaves a datacenter when "
                   "either is down",
                   choice.name);
  }
  for (const Family family : kFamilies) {
    const auto has_it = [family](const Member& each) { return has_address(each, family); };
    if (std::ranges::none_of(choice.members, has_it)) continue;
    for (const Member& member : choice.members) {
      if (!member.node || member.node->serves(family)) continue;
      findings_.loss(member.node->where,
                     "{}: {} has no {} address; its clients get another datacenter's, where gdnsd "
                     "gives them none",
                     choice.name, member.label, to_string(family));
    }
  }
  const std::vector<Member> datacenters = choice.members;
  NodePtr chosen = make_choice(std::move(choice), findings_);
  for (const Member& member : datacenters) {
    const auto is_at_home = [&](const Node& node) { return node.home == member.region; };
    if (!chosen || !member.node || member.node->is_leaf() || any_node(*member.node, is_at_home)) {
      continue;
    }
    findings_.note(member.node->where,
                   "the endpoints of {} are in the regions of its own datacenters, so drain those: "
                   "a drain of {} moves nobody",
                   member.label, member.region);
  }
  return chosen;
}

// An address or a CNAME.
NodePtr Resources::fixed(const std::string& name, const Value& value) {
  auto leaf = std::make_shared<Node>(Node{name, value.where});
  if (const auto address = IpAddress::parse(value.text)) {
    leaf->addresses = {*address};
  } else if (const auto host = model::parse_host_name(value.text);
             host && value.text.ends_with('.')) {
    leaf->cname = *host;
  } else {
    findings_.error(value.where, "{} is neither an address nor a name with its final dot",
                    zones::excerpt(value.text));
    return nullptr;
  }
  return leaf;
}

const GeoMap* Resources::find_map(const Value& name) {
  const Value* map = find_in(find_in(plugin_stanza("geoip"), "maps"), name.text);
  if (map == nullptr) {
    findings_.error(name.where, "there is no map {}", zones::excerpt(name.text));
    return nullptr;
  }
  if (used_.insert(map).second) {
    maps_[name.text] = read_geo_map(*map, folder_ + "/geoip", syntax_, description_, findings_);
  }
  return &maps_[name.text];
}

void Resources::note_unused() const {
  const auto note = [&](const Value* hash, std::string_view noun) {
    for (const Value* entry : Stanza(hash, findings_).rest()) {
      if (used_.contains(entry) || is_plugin_default(entry->key)) continue;
      findings_.note(entry->where, "no zone uses the {} {}; it is left out", noun, entry->key);
    }
  };
  for (const Value* plugin : Stanza(plugins_, findings_).rest()) {
    if (is_meta_plugin(plugin->key)) {
      note(plugin->find("resources"), "resource");
      note(plugin->find("maps"), "map");
    } else if (is_address_plugin(plugin->key) || plugin->key == "static") {
      note(plugin, "resource");
    } else if (!plugin->items.empty()) {
      findings_.loss(plugin->where, "the plugin {} has no counterpart",
                     zones::excerpt(plugin->key));
    }
  }
  service_types_.note_unused();
}

}  // namespace gslb::importer
