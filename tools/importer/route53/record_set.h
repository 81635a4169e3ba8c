#pragma once

#include <optional>
#include <string>
#include <vector>

#include "geo/place.h"
#include "tools/importer/route53/listing.h"
#include "tools/importer/tree.h"
#include "zones/wire/name.h"

namespace gslb::importer {

enum class Routing : uint8_t {
  kSimple,
  kWeighted,
  kFailover,
  kMultivalue,
  kGeolocation,
  kCidr,
  kLatency,
  kProximity,
};

struct RecordSet {
  SourceLocation where;
  zones::Name name;
  std::string type;
  uint64_t ttl = 0;
  std::vector<std::string> values;  // With a zone file's escapes.
  std::optional<zones::Name> alias;
  bool evaluates_target = false;
  std::string health_check;

  Routing routing = Routing::kSimple;
  std::string identifier;
  uint64_t weight = 1;
  bool is_secondary = false;
  Rule area;  // For geolocation; its regions are not set.
  std::string cidr_collection;
  std::string cidr_location;  // "*" is the default.
  std::string aws_region;     // For latency, and for proximity without coordinates.
  std::optional<geo::Coordinates> coordinates;
  double bias = 0;

  // For messages, as in `www.example.com A "blue"`.
  [[nodiscard]] std::string label() const;
};

RecordSet read_record_set(Fields& fields, Findings& findings);

}  // namespace gslb::importer
