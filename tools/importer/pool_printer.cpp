#include "tools/importer/pool_printer.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/text.h"
#include "tools/importer/rule_printer.h"
#include "tools/importer/yaml_text.h"

namespace gslb::importer {
namespace {

// The region of the endpoints that the input does not place.
constexpr const char* kNowhere = "main";

std::string indented(std::string_view lines, size_t width) {
  std::string text;
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.empty()) text += fmt::format("{:{}}{}\n", "", width, line);
  }
  return text;
}

std::string print_probe(const Probe& probe) {
  std::string text = "{type: " + probe.type;
  const uint64_t usual_port = probe.type == "https" ? 443 : 80;
  if (probe.type == "tcp" || probe.port != usual_port)
    text += fmt::format(", port: {}", probe.port);
  if (!probe.host.empty()) text += ", host: " + scalar(probe.host);
  if (!probe.path.empty()) text += ", path: " + scalar(probe.path);
  if (!probe.statuses.empty()) text += ", expect_status: " + flow_list(probe.statuses);
  if (!probe.body.empty()) text += ", expect_body: " + scalar(probe.body);
  // No source checks certificates, hurries to confirm a change, or backs off.
  if (probe.type == "https") text += ", tls: {verify: false}";
  return text + fmt::format(
                    ", interval: {0}s, recheck: {0}s, max_cooldown: {0}s, timeout: {1}s, "
                    "fall: {2}, rise: {3}}}",
                    probe.interval, probe.timeout, probe.fall, probe.rise);
}

// In a service's own pool, such a probe would send the service's name.
bool sends_no_host(const Member& member) {
  return std::ranges::any_of(member.node->probes, [](const Probe& probe) {
    return probe.type != "tcp" && probe.host.empty();
  });
}

std::string print_answer(const Node& leaf) {
  if (!leaf.cname.empty()) return "cname: " + scalar(leaf.cname);
  if (!leaf.alias.empty()) {
    const auto [ipv4, ipv6] = leaf.alias_serves;
    const char* families = ipv4 ? ", families: [ipv4, ipv6]" : ", families: ipv6";
    return fmt::format("alias: {}{}", scalar(leaf.alias), ipv6 ? families : "");
  }
  std::vector<std::string> addresses;
  addresses.reserve(leaf.addresses.size());
  for (const IpAddress& address : leaf.addresses) addresses.push_back(address.to_string());
  return "addresses: " + flow_list(addresses);
}

// Something that is written once, however many use it.
struct Shared {
  std::string name;
  std::string text;
  SourceLocation where;
  size_t uses = 0;
};

class SharedTexts {
 public:
  Shared& add(std::string text, std::string_view name, const SourceLocation& where, Names& names) {
    auto [known, is_new] = by_text_.try_emplace(text);
    if (is_new)
      known->second = &all.emplace_back(Shared{names.fresh(name), std::move(text), where});
    return *known->second;
  }

  std::deque<Shared> all;

 private:
  std::map<std::string, Shared*> by_text_;
};

class PoolPrinter {
 public:
  PoolPrinter(const Description& description, Findings& findings)
      : description_(description), findings_(findings), regions_(description.regions) {}

  Steering print() {
    for (const Service& service : description_.services) ++pool_of(*service.tree).uses;
    Steering steering{print_regions()};
    // Global rules hold for every pool, so they must suit them all.
    rules_are_global_ = rules_.all.size() == 1 && !has_plain_nearest_ &&
                        rules_.all.front().text.find("strict") == std::string::npos;
    if (rules_are_global_) {
      steering.global_rules.add(indented(rules_.all.front().text, 2), rules_.all.front().where);
    }
    const Text services = print_services();
    Text& text = steering.pools_and_services;
    text.add(print_anchors());
    text.add(print_pools());
    text.add(services);
    return steering;
  }

 private:
  // Pools that come out the same are one pool.
  Shared& pool_of(const Node& node) {
    if (const auto known = by_node_.find(&node); known != by_node_.end()) return *known->second;
    const std::vector<Member> alone{{std::make_shared<Node>(node)}};
    const std::vector<Member>& members = node.is_leaf() ? alone : node.members;
    std::string text = print_choice(node);

    const std::vector<Probe>& probes = members.front().node->probes;
    const bool probed_alike = std::ranges::all_of(
        members, [&](const Member& member) { return member.node->probes == probes; });
    if (probed_alike && !probes.empty()) text += fmt::format("probe: {}\n", refer_to(probes));
    text += "endpoints:\n";
    Names labels;
    for (const Member& member : members) {
      text += fmt::format("  - {{{}}}\n", print_endpoint(member, node, probed_alike, labels));
    }

    const Shared* rules = nullptr;
    if (node.rules) {
      const std::string& keys = rule_printer_.print(node, findings_);
      if (!keys.empty()) rules = &rules_.add(keys, node.rules->name, node.where, anchors_);
    }
    if (rules != nullptr) text = fmt::format("geo: *{}\n{}", rules->name, text);
    if (rules == nullptr && goes_by_place(node.policy) && !node.is_leaf()) {
      has_plain_nearest_ = true;
    }
    Shared& pool = pools_.add(std::move(text), node.name, node.where, pool_names_);
    if (std::ranges::any_of(members, sends_no_host)) must_be_named_.insert(&pool);
    return *(by_node_[&node] = &pool);
  }

  static std::string print_choice(const Node& node) {
    // A lone endpoint needs no place, which the default policy would want to know.
    if (node.is_leaf()) return "policy: failover\n";
    std::string text;
    if (node.policy == Policy::kFailover) text += "policy: failover\n";
    if (node.policy == Policy::kLatency) text += "policy: latency\n";
    if (node.policy == Policy::kWeighted) text += "policy: weighted\n";
    if (node.policy == Policy::kWeighted && node.answers != "all") text += "split: query\n";
    if (!node.answers.empty()) text += fmt::format("answers: {}\n", node.answers);
    if (!node.is_probed()) return text;
    if (!node.min_healthy.empty()) text += fmt::format("min_healthy: {}\n", node.min_healthy);
    if (!node.min_healthy_weight.empty()) {
      text += fmt::format("min_healthy_weight: {}\n", node.min_healthy_weight);
    }
    return text;
  }

  std::string print_endpoint(const Member& member, const Node& choice, bool probed_alike,
                             Names& labels) {
    const Node& node = *member.node;
    std::vector<std::string> keys;
    std::string region = member.region;
    if (node.is_leaf() && region.empty()) {
      region = node.home.empty() ? nowhere(node.where) : node.home;
    }
    if (node.is_leaf() || goes_by_place(choice.policy)) {
      if (used_.insert(region).second) region_order_.emplace_back(region, choice.where);
      keys.push_back("region: " + scalar(region));
    }
    if (node.is_leaf()) {
      const bool is_labelled = member.region.empty() && !member.label.empty();
      const std::string name = is_labelled ? labels.fresh(member.label) : region;
      if (name != region) keys.push_back("name: " + scalar(name));
      keys.push_back(print_answer(node));
    } else {
      Shared& pool = pool_of(node);
      must_be_named_.insert(&pool);
      keys.push_back("pool: " + scalar(pool.name));
    }
    if (member.weight != 1) keys.push_back(fmt::format("weight: {}", member.weight));
    if (node.probes.empty()) return join(keys, ", ");

    if (!node.min_healthy.empty()) keys.push_back("min_healthy: " + node.min_healthy);
    if (!probed_alike) keys.push_back("probe: " + refer_to(node.probes));
    if (!node.probe_address.empty()) keys.push_back("probe_address: " + scalar(node.probe_address));
    return join(keys, ", ");
  }

  const std::string& nowhere(const SourceLocation& first_use) {
    if (nowhere_.empty()) {
      nowhere_ = regions_.add(kNowhere);
      findings_.note(first_use,
                     "this endpoint and others that have no place are in the region {}; give them "
                     "real ones to drain them by site",
                     nowhere_);
    }
    return nowhere_;
  }

  std::string refer_to(const std::vector<Probe>& probes) {
    std::vector<std::string> aliases;
    aliases.reserve(probes.size());
    for (const Probe& probe : probes) {
      aliases.push_back("*" +
                        probes_.add(print_probe(probe), probe.name, probe.where, anchors_).name);
    }
    return aliases.size() == 1 ? aliases.front() : fmt::format("[{}]", join(aliases, ", "));
  }

  [[nodiscard]] Text print_regions() const {
    Text text;
    if (!region_order_.empty()) text.add("\nregions:");
    for (const auto& [name, where] : region_order_) {
      const Region& region = regions_.at(name);
      std::string keys = region.only_by_rule ? "only_by_rule: true" : "";
      if (region.location) {
        keys = fmt::format("location: [{}, {}]", region.location->latitude,
                           region.location->longitude);
      }
      text.add(fmt::format("  {}: {{{}}}", scalar(name), keys), where);
    }
    return text;
  }

  [[nodiscard]] Text print_anchors() const {
    Text text;
    if (!probes_.all.empty()) text.add("\nx-probes:");
    for (const Shared& probe : probes_.all) {
      text.add(fmt::format("  - &{} {}", probe.name, probe.text), probe.where);
    }
    if (rules_are_global_ || rules_.all.empty()) return text;
    text.add("\nx-geo:");
    for (const Shared& rules : rules_.all) {
      text.add(fmt::format("  - &{}\n{}", rules.name, indented(rules.text, 4)), rules.where);
    }
    return text;
  }

  [[nodiscard]] bool is_named(const Shared& pool) const {
    return pool.uses > 1 || must_be_named_.contains(&pool);
  }

  [[nodiscard]] std::string keys_of(const Shared& pool) const {
    std::string_view keys = pool.text;
    if (rules_are_global_ && keys.starts_with("geo:")) keys.remove_prefix(keys.find('\n'));
    return indented(keys, 4);
  }

  [[nodiscard]] Text print_pools() const {
    Text text;
    for (const Shared& pool : pools_.all) {
      if (!is_named(pool)) continue;
      if (text.str().empty()) text.add("\npools:");
      text.add(fmt::format("  {}:\n{}", scalar(pool.name), keys_of(pool)), pool.where);
    }
    return text;
  }

  Text print_services() {
    Text text;
    if (!description_.services.empty()) text.add("\nservices:");
    for (const Service& service : description_.services) {
      const Shared& pool = pool_of(*service.tree);
      std::vector<std::string> keys{fmt::format("ttl: {}s", service.ttl)};
      if (service.min_ttl < service.ttl)
        keys.push_back(fmt::format("min_ttl: {}s", service.min_ttl));
      const std::string value =
          is_named(pool) ? fmt::format(" {{pool: {}, {}}}", scalar(pool.name), join(keys, ", "))
                         : "\n" + indented(join(keys, "\n"), 4) + keys_of(pool);
      text.add(fmt::format("  {}:{}", scalar(service.name), value), service.where);
    }
    return text;
  }

  const Description& description_;
  Findings& findings_;
  Regions regions_;
  std::string nowhere_;
  std::set<std::string> used_;
  std::vector<std::pair<std::string, SourceLocation>> region_order_;

  RulePrinter rule_printer_;
  Names anchors_;
  Names pool_names_;
  SharedTexts probes_;
  SharedTexts rules_;
  SharedTexts pools_;
  std::map<const Node*, Shared*> by_node_;
  std::set<const Shared*> must_be_named_;
  bool has_plain_nearest_ = false;
  bool rules_are_global_ = false;
};

}  // namespace

Steering print_steering(const Description& description, Findings& findings) {
  return PoolPrinter(description, findings).print();
}

}  // namespace gslb::importer
