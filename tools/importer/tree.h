#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/ip.h"
#include "tools/importer/findings.h"

// How a name is answered: a tree of choices, whose leaves are endpoints.
namespace gslb::importer {

// Readers stop following references here, well past what a pool can hold.
inline constexpr size_t kMaxReferenceDepth = 32;

struct Probe {
  std::string name;  // A suggestion.
  SourceLocation where;

  std::string type;
  uint64_t port = 0;
  std::string host;
  std::string path;
  std::vector<std::string> statuses;
  std::string body;
  uint64_t interval = 0;  // In seconds, as is the timeout.
  uint64_t timeout = 0;
  uint64_t fall = 0;
  uint64_t rise = 0;

  // Of the settings alone.
  bool operator==(const Probe& other) const;
};

// From the broadest to the narrowest.
enum class RuleKind : uint8_t { kDefault, kContinent, kCountry, kSubdivision, kNetwork };

// Its clients take the first of these regions that is up, and never another.
struct Rule {
  RuleKind kind = RuleKind::kDefault;
  std::string key;
  std::vector<std::string> regions;
};

struct Rules {
  std::string name;  // A suggestion.
  std::vector<Rule> list;
  // Each different list of regions. There are few, however many the rules are.
  std::set<std::vector<std::string>> rankings;
};

// Fills in `rankings`.
std::shared_ptr<const Rules> share_rules(Rules rules);

enum class Policy : uint8_t { kNearest, kFailover, kWeighted, kLatency };

constexpr bool goes_by_place(Policy policy) {
  return policy == Policy::kNearest || policy == Policy::kLatency;
}

struct Node;
using NodePtr = std::shared_ptr<Node>;

struct Member {
  NodePtr node;
  std::string label;
  std::string region;  // Empty unless the input places it.
  uint64_t weight = 1;
};

// A choice if it has members, and otherwise a leaf. Several trees may share it.
struct Node {
  std::string name;  // A suggestion, for its pool.
  SourceLocation where;
  std::string min_healthy;  // Of members or addresses, as gslbd.yaml has it.
  bool always_down = false;

  std::vector<Member> members;
  Policy policy = Policy::kNearest;
  std::shared_ptr<const Rules> rules;
  std::string answers;
  std::string min_healthy_weight;
  size_t leaves = 1;

  std::vector<IpAddress> addresses;
  std::string cname;
  std::string alias;
  std::array<bool, 2> alias_serves{};  // By Family.
  std::vector<Probe> probes;
  std::string probe_address;
  // The region of the closest placed member above it, and how far above that is.
  std::string home;
  size_t home_distance = SIZE_MAX;

  [[nodiscard]] bool is_leaf() const { return members.empty(); }
  [[nodiscard]] bool serves(Family family) const;
  [[nodiscard]] bool is_probed() const;
};

// Completes a choice. Members that are null or always down are left out, and a choice of one is
// that one. Null if none is left, or if there are more than a pool can hold.
NodePtr make_choice(Node choice, Findings& findings);

// Whether `test` holds for `node` or anything below it.
bool any_node(const Node& node, const std::function<bool(const Node&)>& test);
void for_each_leaf(const Node& node, const std::function<void(const Node&)>& visit);

// A copy of the tree, with each leaf changed, perhaps into a choice.
NodePtr with_leaves(const Node& node, const std::function<void(Node&)>& change);

// A tree that answers A as `ipv4` does, and AAAA as `ipv6` does. Either may be null.
NodePtr join_families(const NodePtr& ipv4, const NodePtr& ipv6, Findings& findings);

}  // namespace gslb::importer
