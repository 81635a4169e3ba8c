#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "geo/latency/builder.h"
#include "server/latency/batch.h"
#include "server/latency/view.h"

namespace gslb::latency {

// In `state_dir`.
inline constexpr const char* kMapFile = "latency.map";
inline constexpr const char* kSamplesFile = "latency.samples";
inline constexpr const char* kHoldsFile = "latency.holds";

// The samples and the holds of the node that builds the map, and their files. Every call may block,
// and times are on the wall clock.
class Builder {
 public:
  // Begins with what the files in `folder` hold, and warns of any that it must do without.
  Builder(std::string folder, Duration interval, std::vector<std::string>& warnings);

  // The names of the declared regions, by RegionId. Call it before any of the rest.
  void set_regions(const std::vector<std::string>& regions);
  void take(Batch& batch, Time now);

  struct Built {
    std::shared_ptr<const geo::LatencyMap> map;  // Null while there is nothing to build from.
    geo::LatencyReport report;
    bool has_waiting_moves = false;
  };
  // The map to follow that of `atlas`. `is_step` is as geo::BuildRules has it.
  Result<Built> build(const geo::Atlas& atlas, Time now, bool is_step = false);
  // Of the latest build. Before the first, it is of what a build would find now.
  Result<geo::LatencyReport> report(const geo::Atlas& atlas, Time now);

  // Writes whichever files are out of date.
  Status save();

  [[nodiscard]] TableView view() const { return {samples_.size(), samples_.capacity()}; }

 private:
  Status read_holds(std::string_view bytes);
  [[nodiscard]] Time keeps_until(const geo::Atlas& atlas, Time now) const;
  [[nodiscard]] Result<geo::MapBuild> foresee(const geo::Atlas& atlas, Time now,
                                              bool is_step) const;

  std::string folder_;
  geo::SampleTable samples_;
  geo::HoldState holds_;
  // Until when the entries of a map that came without its samples are kept. The next build decides,
  // if this is not known.
  std::optional<Time> keeps_until_;
  bool has_unsaved_samples_ = false;
  bool has_unsaved_holds_ = false;
  std::optional<geo::LatencyReport> report_;
  Time report_expires_;
};

}  // namespace gslb::latency
