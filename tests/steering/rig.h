#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/model/difference.h"
#include "server/steering/engine.h"
#include "server/steering/trace.h"

namespace gslb::test::steering_tests {

// As seen from Mumbai, nearest first.
inline constexpr geo::RegionId kIndia = 0;
inline constexpr geo::RegionId kEurope = 1;
inline constexpr geo::RegionId kEast = 2;
inline constexpr geo::RegionId kWest = 3;

// The blocks that the rig's geo database locates.
inline constexpr const char* kMumbai = "49.32.0.0/13";
inline constexpr const char* kBerlin = "80.128.0.0/11";
inline constexpr const char* kParis = "90.0.0.0/11";
// Next to Paris in address and in its nearest region, but with India second rather than the east.
inline constexpr const char* kAnkara = "90.32.0.0/11";
inline constexpr const char* kBoston = "18.0.0.0/11";
inline constexpr const char* kMumbai6 = "2405:200::/29";

IpAddress ip(std::string_view text);
Prefix net(std::string_view text);

// The regions india, europe, east and west, and one probed service with an endpoint in each, whose
// addresses are 127.1.R.1 and fd00:R::1 for region R.
model::Plan four_regions();
model::Plan with_feeds(model::Plan plan);
model::Endpoint endpoint_in(geo::RegionId region, std::string name,
                            const std::vector<std::string>& addresses, uint32_t weight = 1);

enum class Behaviour { kPasses, kRefuses, kHangs };

// The real Engine on a virtual clock, with probes answered from a script.
class Rig {
 public:
  // Runs the first round of probes. `failing` hosts refuse from the start.
  explicit Rig(const model::Plan& plan, const std::vector<std::string>& failing = {},
               uint64_t seed = 1, steering::EngineMemory memory = {});

  void send(steering::Event event);
  void pass(Duration time);
  void reconfigure(const model::Plan& plan);
  void follow(std::string_view latency_map);

  void set(const std::string& host, Behaviour behaviour) { behaviours_[host] = behaviour; }
  void set(geo::RegionId region, Behaviour behaviour);
  // These two wait until the breakers have followed.
  void kill(geo::RegionId region, Behaviour how = Behaviour::kRefuses);
  void revive(geo::RegionId region);

  void report(geo::RegionId region, double utilization,
              std::optional<probes::RequestCounts> counts = {});
  // One report from each region every 5 s, by RegionId; a negative one is not sent.
  void keep_reporting(const std::vector<double>& utilizations, Duration time);
  // Adds to the drains. A zero `starts_at` means now.
  void drain(steering::Drain drain);

  [[nodiscard]] steering::Trace explain(const steering::Client& client,
                                        Family family = Family::kIpv4,
                                        model::ServiceId service = 0) const;
  [[nodiscard]] steering::Decision decide(const steering::Client& client,
                                          Family family = Family::kIpv4,
                                          model::ServiceId service = 0) const;
  // For the first /24 or /48 of `block`, through a resolver that nothing locates.
  [[nodiscard]] steering::Decision ask(std::string_view block, Family family = Family::kIpv4,
                                       model::ServiceId service = 0) const;
  [[nodiscard]] std::string name_of(const steering::Decision& decision,
                                    model::ServiceId service = 0) const;
  [[nodiscard]] std::string who(std::string_view block, Family family = Family::kIpv4) const {
    return name_of(ask(block, family));
  }
  // The endpoint that each of the first 2,048 /24s of `block` gets, and each endpoint's share.
  [[nodiscard]] std::vector<std::string> placements(std::string_view block,
                                                    model::ServiceId service = 0) const;
  [[nodiscard]] std::map<std::string, double> shares(std::string_view block,
                                                     model::ServiceId service = 0) const;

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const steering::Engine& engine() const { return engine_; }
  [[nodiscard]] steering::EngineMemory memory() const { return engine_.state(now_).remember(); }
  [[nodiscard]] double admit(geo::RegionId id) const { return engine_.loads()[id].admission.admit; }
  [[nodiscard]] steering::Restraint restraint(geo::RegionId id) const {
    return engine_.loads()[id].restraint;
  }
  [[nodiscard]] std::vector<std::string> said(steering::Notice::Kind kind) const;
  [[nodiscard]] int probes_of(const std::string& host) { return probe_counts_[host]; }

  // Hears what comes of every event.
  std::function<void(const steering::Actions&)> on_actions =
      [](const steering::Actions& /*actions*/) {};

 private:
  void compile_atlas();
  void wait_for_region(geo::RegionId region, bool down);

  Time now_ = Time(1000h);
  steering::Engine engine_;
  std::shared_ptr<const geo::Atlas> atlas_;
  std::map<std::string, Behaviour> behaviours_;
  std::map<std::string, int> probe_counts_;
  std::multimap<Time, probes::ProbeResult> in_flight_;
  steering::Notices notices_;
};

}  // namespace gslb::test::steering_tests
