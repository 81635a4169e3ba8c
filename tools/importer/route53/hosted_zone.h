#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/importer/route53/record_set.h"

namespace gslb::importer {

// The record sets of one name and type.
using Group = std::vector<RecordSet>;

class HostedZone {
 public:
  // `sets` is not empty.
  HostedZone(std::vector<RecordSet> sets, Findings& findings);

  [[nodiscard]] const zones::Name& origin() const { return origin_; }
  // In the order of the listing.
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  // Null if there is none.
  [[nodiscard]] const Group* find(zones::NameView name, const std::string& type) const;
  // What answers a query for the name: its own group, or a wildcard's.
  [[nodiscard]] const Group* answering(zones::NameView name, const std::string& type) const;
  // Whether some alias takes its health from this name, which may be a wildcard.
  [[nodiscard]] bool is_evaluated(zones::NameView name) const {
    return evaluated_.contains(name.to_string());
  }

 private:
  void add(RecordSet set, Findings& findings);
  void find_origin(Findings& findings);

  zones::Name origin_;
  std::set<std::string> evaluated_;
  std::vector<Group> groups_;
  std::map<std::string, std::map<std::string, size_t>> positions_;  // By name, and then type.
};

}  // namespace gslb::importer
