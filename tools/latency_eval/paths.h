#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "geo/place.h"

namespace gslb::latency_eval {

// A network, and its least round trip to each site.
struct Anchor {
  std::string country;
  geo::Coordinates city;
  geo::Coordinates country_centre;
  std::vector<double> ms;  // By position in Paths::sites.
};

struct Site {
  std::string name;
  geo::Coordinates location;
};

struct Paths {
  // From the folder's regions.csv and clients.csv, which docs/performance.md describes.
  static Result<Paths> read(const std::string& folder);

  std::vector<Site> sites;
  std::vector<Anchor> anchors;
};

}  // namespace gslb::latency_eval
