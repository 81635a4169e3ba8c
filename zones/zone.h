#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "zones/name.h"
#include "zones/name_index.h"
#include "zones/node.h"
#include "zones/record.h"

namespace gslb {

class KeySchedule;

// Where a name leads in a zone (RFC 1034 §4.3.2, step 3).
struct Match {
  enum class Kind : uint8_t {
    kExact,     // `node` is the name's own; it may be a cut.
    kWildcard,  // `node` is the wildcard that stands for the name.
    kBelowCut,  // `node` is the cut.
    kBelowDname,
    kAbsent,  // `node` is the closest encloser.
  };

  Kind kind;
  Node node;
  size_t encloser_size;  // Of the longest ancestor, or the name itself, that exists.
};

// A valid zone, made by ZoneBuilder. Immutable, so that any thread may read it. The names that it
// gives and takes are folded, and those that it takes must be within its origin.
class Zone {
 public:
  [[nodiscard]] NameView origin() const noexcept { return NameView(origin_); }
  [[nodiscard]] Node apex() const noexcept { return Node(nodes_.data()); }
  // Steered RRsets hold no records, and are not counted.
  [[nodiscard]] size_t record_count() const noexcept { return record_count_; }
  // The SOA with the TTL that it has in a negative answer (RFC 2308 §3).
  [[nodiscard]] const RRset& negative_soa() const noexcept { return negative_soa_; }
  // Null unless the zone is signed.
  [[nodiscard]] const KeySchedule* keys() const noexcept { return keys_.get(); }

  [[nodiscard]] Match match(NameView name) const noexcept;
  // Exactly this name, even if it is occluded.
  [[nodiscard]] std::optional<Node> find(NameView name) const noexcept;
  // Starts loading what those will read first.
  void prefetch(NameView name) const noexcept;

  // The apex comes first. The names last only for the call.
  void for_each_node(const std::function<void(NameView, Node)>& visit) const;
  void for_each_record(const std::function<void(const Record&)>& visit) const;

  // `nodes` holds packed Nodes, the apex first; `names` maps the labels before `origin` to them.
  Zone(NameView origin, NameIndex names, std::vector<uint8_t> nodes,
       std::shared_ptr<const KeySchedule> keys);
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;

 private:
  [[nodiscard]] std::optional<Node> find_wildcard(NameView encloser) const noexcept;

  std::vector<uint8_t> origin_;
  NameIndex names_;
  std::vector<uint8_t> nodes_;
  std::shared_ptr<const KeySchedule> keys_;
  RRset negative_soa_;
  size_t record_count_ = 0;
  size_t longest_name_ = 0;
  bool has_wildcards_ = false;
};

}  // namespace gslb
