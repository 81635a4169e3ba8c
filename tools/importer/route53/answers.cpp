#include "tools/importer/route53/answers.h"

#include <algorithm>
#include <utility>

#include "server/model/names.h"
#include "tools/importer/record_text.h"
#include "zones/file/field_reader.h"

namespace gslb::importer {
namespace {

constexpr uint64_t kAwsResourceTtl = 60;

// A tree that is never down: when its checks all fail, it answers as if none did.
NodePtr never_down(const NodePtr& tree, Findings& findings) {
  if (!any_node(*tree, [](const Node& node) { return !node.probes.empty() || node.always_down; })) {
    return tree;
  }
  NodePtr unchecked = with_leaves(*tree, [](Node& leaf) {
    leaf.probes.clear();
    leaf.probe_address.clear();
    leaf.always_down = false;
  });
  unchecked->always_down = false;
  unchecked->name += "-unchecked";
  const bool has_one_verdict =
      tree->is_leaf() && (tree->addresses.size() < 2 || !tree->probe_address.empty());
  if (tree->always_down || has_one_verdict) return unchecked;
  return make_choice({.name = tree->name + "-always",
                      .where = tree->where,
                      .members = {{tree, "checked"}, {unchecked, "unchecked"}},
                      .policy = Policy::kFailover},
                     findings);
}

}  // namespace

Answer Answers::of(const Group* group) {
  if (group == nullptr || findings_.failed()) return {};
  if (const auto known = known_.find(group); known != known_.end()) return known->second;
  if (being_followed_.size() == kMaxReferenceDepth || !being_followed_.insert(group).second) {
    findings_.error(group->front().where, "{} leads back to itself, or lies {} aliases deep",
                    group->front().label(), kMaxReferenceDepth);
    return {};
  }
  Answer answer = choose(*group);
  being_followed_.erase(group);
  return known_[group] = std::move(answer);
}

Answer Answers::choose(const Group& group) {
  Answer answer;
  std::vector<Branch> branches;
  const bool health_matters = group.size() > 1 || zone_.is_evaluated(group.front().name);
  for (const RecordSet& set : group) {
    Answer own = set.alias ? of_alias(set, *set.alias, health_matters) : of_values(set);
    if (!own.tree) continue;
    answer.ttls.merge(own.ttls);
    branches.push_back({&set, checks_.apply(set, own.tree)});
  }
  if (branches.empty()) return {};
  answer.tree =
      choose_branch(std::move(branches), pool_name(group.front()), blocks_, regions_, findings_);
  return answer;
}

Answer Answers::of_values(const RecordSet& set) {
  if (set.values.empty()) return {};
  auto leaf = std::make_shared<Node>(Node{pool_name(set), set.where});
  if (set.type == "CNAME") {
    if (set.values.size() > 1) findings_.error(set.where, "{} has several values", set.label());
    leaf->cname = model::fold_name(set.values.front());
    return {leaf, {set.ttl}};
  }
  for (const std::string& value : set.values) {
    const auto address = IpAddress::parse(value);
    if (!address || address->is_v4() != (set.type == "A")) {
      findings_.error(set.where, "{} cannot have the value {}", set.label(), zones::excerpt(value));
      return {};
    }
    if (std::ranges::count(leaf->addresses, *address) == 0) leaf->addresses.push_back(*address);
  }
  return {leaf, {set.ttl}};
}

Answer Answers::of_alias(const RecordSet& set, const zones::Name& target, bool health_matters) {
  const std::string host = plain_name(target);
  if (target.view().is_within(zone_.origin())) {
    Answer answer = of(zone_.answering(target, set.type));
    if (!answer.tree) {
      findings_.loss(set.where, "{} is left out: its target {} has no {} record that is kept",
                     set.label(), host, set.type);
    } else if (!set.evaluates_target && health_matters) {
      answer.tree = never_down(answer.tree, findings_);
    }
    return answer;
  }

  auto leaf = std::make_shared<Node>(Node{pool_name(set), set.where});
  if (set.type == "CNAME") {
    leaf->cname = host;
  } else {
    leaf->alias = host;
    leaf->alias_serves = {set.type == "A", set.type == "AAAA"};
  }
  if (set.type == "AAAA") {
    findings_.note(set.where,
                   "{}: if {} has no IPv6 address, take ipv6 out of its families, or gslbd answers "
                   "SERVFAIL where Route 53 answers nothing",
                   set.label(), host);
  }
  if (host.ends_with(".cloudfront.net")) {
    findings_.loss(
        set.where,
        "{}: CloudFront will be looked up from each nameserver's place, not the client's",
        set.label());
  }
  if (set.evaluates_target && health_matters) {
    findings_.loss(set.where, "{}: only AWS knows the health of {}; give its endpoint a probe",
                   set.label(), host);
  }
  if (!std::exchange(has_outside_alias_, true)) {
    findings_.note(set.where,
                   "the listing has no TTL for this or other aliases of AWS resources; they get {}",
                   kAwsResourceTtl);
  }
  return {leaf, {kAwsResourceTtl}};
}

std::string Answers::pool_name(const RecordSet& set) const {
  std::string name = relative_name(set.name, zone_.origin());
  if (name.starts_with('*')) name.replace(0, 1, "any");
  name.erase(0, name.find_first_not_of('_'));
  return name == "@" ? "apex" : name;
}

}  // namespace gslb::importer
