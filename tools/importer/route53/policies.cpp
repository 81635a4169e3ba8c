#include "tools/importer/route53/policies.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "server/model/limits.h"
#include "tools/importer/record_text.h"
#include "tools/importer/route53/aws_regions.h"

namespace gslb::importer {
namespace {

constexpr size_t kMultivalueAnswers = 8;

// The area whose record set stands in when this one's is unhealthy.
std::optional<Rule> wider_area(const Rule& area) {
  if (area.kind == RuleKind::kDefault) return std::nullopt;
  if (area.kind == RuleKind::kSubdivision) return Rule{RuleKind::kCountry, area.key.substr(0, 2)};
  const auto country =
      area.kind == RuleKind::kCountry ? geo::parse_country(area.key) : std::nullopt;
  if (country) return Rule{RuleKind::kContinent, std::string(to_string(continent_of(*country)))};
  return Rule{RuleKind::kDefault};
}

bool is_known_area(const Rule& area) {
  if (area.kind == RuleKind::kContinent) return geo::parse_continent(area.key).has_value();
  return area.kind == RuleKind::kDefault ||
         geo::parse_country(area.key.substr(0, area.key.find('-'))).has_value();
}

// Whether one endpoint can stand for both record sets.
bool answer_alike(const RecordSet& a, const RecordSet& b) {
  const bool same_target = a.alias && b.alias ? a.alias->view() == *b.alias : !a.alias && !b.alias;
  return same_target && a.values == b.values && a.health_check == b.health_check &&
         a.evaluates_target == b.evaluates_target;
}

std::vector<Node*> leaves_of(Node& node) {
  if (node.is_leaf()) return {&node};
  std::vector<Node*> leaves;
  for (const Member& member : node.members) {
    std::ranges::copy(leaves_of(*member.node), std::back_inserter(leaves));
  }
  return leaves;
}

class BranchChooser {
 public:
  BranchChooser(std::vector<Branch> branches, const std::string& name, Regions& regions,
                Findings& findings)
      : branches_(std::move(branches)),
        first_(*branches_.front().set),
        subject_(fmt::format("{} {}", plain_name(first_.name), first_.type)),
        choice_{name, first_.where},
        regions_(regions),
        findings_(findings) {}

  NodePtr choose(const CidrBlocks& blocks) {
    switch (first_.routing) {
      case Routing::kSimple:
      case Routing::kFailover:
        std::ranges::stable_sort(branches_, {},
                                 [](const Branch& each) { return each.set->is_secondary; });
        add_all(Policy::kFailover);
        break;
      case Routing::kWeighted:
        add_all(Policy::kWeighted);
        break;
      case Routing::kMultivalue:
        return multivalue();
      case Routing::kGeolocation:
        by_area();
        break;
      case Routing::kCidr:
        by_network(blocks);
        break;
      case Routing::kLatency:
        if (branches_.size() == 1) return branches_.front().tree;
        findings_.loss(first_.where,
                       "{} goes by distance until gslbd has a latency map of its own, since "
                       "Amazon's measurements cannot be exported",
                       subject_);
        choice_.policy = Policy::kLatency;
        by_distance();
        break;
      case Routing::kProximity:
        by_distance();
        break;
    }
    return make_choice(std::move(choice_), findings_);
  }

 private:
  void add_all(Policy policy) {
    choice_.policy = policy;
    const bool all_zero =
        std::ranges::all_of(branches_, [](const Branch& each) { return each.set->weight == 0; });
    for (const auto& [set, tree] : branches_) {
      choice_.members.push_back({tree, set->identifier, "", all_zero ? 1 : set->weight});
    }
  }

  NodePtr multivalue() {
    const Node& model = *branches_.front().tree;
    const bool all_fit = branches_.size() <= kMultivalueAnswers;
    const auto is_like_model = [&](const Branch& each) {
      const Node& leaf = *each.tree;
      return !leaf.addresses.empty() && leaf.probes == model.probes && leaf.probe_address.empty() &&
             !leaf.always_down;
    };
    if (!all_fit || !std::ranges::all_of(branches_, is_like_model)) {
      add_all(Policy::kWeighted);
      choice_.answers = all_fit ? "all" : std::to_string(kMultivalueAnswers);
      return make_choice(std::move(choice_), findings_);
    }
    std::set<IpAddress> addresses;
    for (const Branch& each : branches_) {
      addresses.insert(each.tree->addresses.begin(), each.tree->addresses.end());
    }
    return with_leaves(model, [&](Node& all) {
      all.addresses = {addresses.begin(), addresses.end()};
    });
  }

  // Returns the region of the member that stands for the branch.
  std::string place(const Branch& branch) {
    for (const auto& [earlier, region] : placed_) {
      if (answer_alike(*earlier, *branch.set)) return region;
    }
    const auto is_alike = [&](const Branch& other) {
      return answer_alike(*other.set, *branch.set);
    };
    const bool is_for_several = std::ranges::count_if(branches_, is_alike) > 1;
    const std::string region = regions_.add(
        is_for_several && !branch.tree->is_leaf() ? branch.tree->name : branch.set->identifier);
    choice_.members.push_back({branch.tree, branch.set->identifier, region});
    return placed_.emplace_back(branch.set, region).second;
  }

  void by_area() {
    std::map<std::pair<RuleKind, std::string>, std::string> regions;
    for (const Branch& branch : branches_) {
      const RecordSet& set = *branch.set;
      if (!is_known_area(set.area)) {
        findings_.loss(set.where, "{} is left out: \"{}\" is no place", set.label(), set.area.key);
      } else if (!regions.emplace(std::pair(set.area.kind, set.area.key), place(branch)).second) {
        findings_.error(set.where, "{} is for the same place as another", set.label());
      } else if (set.area.kind == RuleKind::kSubdivision) {
        findings_.loss(set.where, "{} matches nobody until geo.databases names a City database",
                       set.label());
      }
    }
    Rules rules{choice_.name};
    for (const auto& [area, region] : regions) {
      Rule rule{area.first, area.second};
      for (std::optional<Rule> next = rule; next; next = wider_area(*next)) {
        const auto found = regions.find({next->kind, next->key});
        if (found != regions.end()) rule.regions.push_back(found->second);
      }
      rules.list.push_back(std::move(rule));
    }
    finish_rules(std::move(rules));
  }

  void by_network(const CidrBlocks& blocks) {
    Rules rules{choice_.name};
    std::vector<std::string> fallback;
    for (const Branch& branch : branches_) {
      if (branch.set->cidr_location != "*") continue;
      fallback = {place(branch)};
      rules.list = {{RuleKind::kDefault, "", fallback}};
    }
    for (const Branch& branch : branches_) {
      const RecordSet& set = *branch.set;
      if (set.cidr_location == "*") continue;
      std::vector<std::string> regions = fallback;
      regions.insert(regions.begin(), place(branch));
      if (!blocks.contains(set.cidr_location)) {
        findings_.loss(set.where, "{} matches nobody: the networks of {} are not in --cidr-blocks",
                       set.label(), set.cidr_location);
      }
      for (auto [at, end] = blocks.equal_range(set.cidr_location); at != end; ++at) {
        rules.list.push_back({RuleKind::kNetwork, at->second.to_string(), regions});
      }
    }
    finish_rules(std::move(rules));
  }

  void finish_rules(Rules rules) {
    const auto fallback = std::ranges::find(rules.list, RuleKind::kDefault, &Rule::kind);
    if (fallback == rules.list.end()) {
      findings_.loss(first_.where,
                     "{} has no default, so Route 53 leaves other clients without an answer; gslbd "
                     "gives them the first that is up",
                     subject_);
      Rule& everyone = rules.list.emplace_back();
      for (const Member& member : choice_.members) everyone.regions.push_back(member.region);
    }
    choice_.rules = share_rules(std::move(rules));
    separate_shared_leaves();
  }

  // Rules confine clients by region. So a leaf that several members lead to cannot be in the region
  // of one of them, if that would let the clients of the others reach more of it.
  void separate_shared_leaves() {
    std::map<Node*, std::set<const Member*>> users;
    size_t total = 0;
    for (const Member& member : choice_.members) {
      // Past this, the whole is left out.
      if ((total += member.node->leaves) > limit::kEndpoints) return;
      for (Node* leaf : leaves_of(*member.node)) users[leaf].insert(&member);
    }
    for (const Member& member : choice_.members) {
      for (Node* leaf : leaves_of(*member.node)) {
        const auto is_wholly_shared = [&](const Member* user) {
          return std::ranges::all_of(leaves_of(*user->node), [&](Node* other) {
            return std::ranges::includes(users[other], users[leaf]);
          });
        };
        if (!leaf->home.empty() || &member != *users[leaf].begin()) continue;
        if (std::ranges::any_of(users[leaf], is_wholly_shared)) continue;
        leaf->home = regions_.add(leaf->name);
        leaf->home_distance = 0;
      }
    }
  }

  void by_distance() {
    for (const auto& [set, tree] : branches_) {
      const auto location =
          set->coordinates ? set->coordinates : locate_aws_region(set->aws_region);
      if (!location) {
        findings_.loss(set->where, "{} is left out, since it is not known where \"{}\" is",
                       set->label(), set->aws_region);
        continue;
      }
      if (set->bias != 0) {
        findings_.loss(set->where,
                       "{}: its Bias is a share of each distance, and a region's bias a number of "
                       "kilometres; choose one",
                       set->label());
      }
      const std::string& name = set->coordinates ? set->identifier : set->aws_region;
      choice_.members.push_back({tree, set->identifier, regions_.add(name, {location})});
    }
  }

  std::vector<Branch> branches_;
  const RecordSet& first_;
  std::string subject_;
  Node choice_;
  Regions& regions_;
  Findings& findings_;
  std::vector<std::pair<const RecordSet*, std::string>> placed_;
};

}  // namespace

NodePtr choose_branch(std::vector<Branch> branches, const std::string& name,
                      const CidrBlocks& blocks, Regions& regions, Findings& findings) {
  return BranchChooser(std::move(branches), name, regions, findings).choose(blocks);
}

}  // namespace gslb::importer
