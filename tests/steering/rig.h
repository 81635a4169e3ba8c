#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/model/difference.h"
#include "server/steering/engine.h"
#include "server/steering/trace.h"

namespace gslb::test {

// As seen from Mumbai, nearest first.
inline constexpr RegionId kIndia = 0;
inline constexpr RegionId kEurope = 1;
inline constexpr RegionId kEast = 2;
inline constexpr RegionId kWest = 3;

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
Plan four_regions();
Plan with_feeds(Plan plan);
Endpoint endpoint_in(RegionId region, std::string name, const std::vector<std::string>& addresses,
                     uint32_t weight = 1);

enum class Behaviour { kPasses, kRefuses, kHangs };

// The real Engine on a virtual clock, with probes answered from a script.
class Rig {
 public:
  // Runs the first round of probes. `failing` hosts refuse from the start.
  explicit Rig(const Plan& plan, const std::vector<std::string>& failing = {}, uint64_t seed = 1,
               EngineMemory memory = {});

  void send(Event event);
  void pass(Duration time);
  void reconfigure(const Plan& plan);

  void set(const std::string& host, Behaviour behaviour) { behaviours_[host] = behaviour; }
  void set(RegionId region, Behaviour behaviour);
  // These two wait until the breakers have followed.
  void kill(RegionId region);
  void revive(RegionId region);

  void report(RegionId region, double utilization, std::optional<RequestCounts> counts = {});
  // One report from each region every 5 s, by RegionId; a negative one is not sent.
  void keep_reporting(const std::vector<double>& utilizations, Duration time);
  // Adds to the drains. A zero `starts_at` means now.
  void drain(Drain drain);

  [[nodiscard]] Trace explain(const Client& client, Family family = Family::kIpv4,
                              ServiceId service = 0) const;
  [[nodiscard]] Decision decide(const Client& client, Family family = Family::kIpv4,
                                ServiceId service = 0) const;
  // For the first /24 or /48 of `block`, through a resolver that nothing locates.
  [[nodiscard]] Decision ask(std::string_view block, Family family = Family::kIpv4,
                             ServiceId service = 0) const;
  [[nodiscard]] std::string name_of(const Decision& decision, ServiceId service = 0) const;
  [[nodiscard]] std::string who(std::string_view block, Family family = Family::kIpv4) const {
    return name_of(ask(block, family));
  }
  // The endpoint that each of the first 2,048 /24s of `block` gets, and each endpoint's share.
  [[nodiscard]] std::vector<std::string> placements(std::string_view block,
                                                    ServiceId service = 0) const;
  [[nodiscard]] std::map<std::string, double> shares(std::string_view block,
                                                     ServiceId service = 0) const;

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const Engine& engine() const { return engine_; }
  [[nodiscard]] EngineMemory memory() const { return engine_.state(now_).remember(); }
  [[nodiscard]] double admit(RegionId id) const { return engine_.loads()[id].admission.admit; }
  [[nodiscard]] std::vector<std::string> said(Notice::Kind kind) const;
  [[nodiscard]] int probes_of(const std::string& host) { return probe_counts_[host]; }

  // Hears what comes of every event.
  std::function<void(const Actions&)> on_actions = [](const Actions& /*actions*/) {};

 private:
  void compile_atlas();
  void wait_for_region(RegionId region, bool down);

  Time now_ = Time(1000h);
  Engine engine_;
  std::shared_ptr<const Atlas> atlas_;
  std::map<std::string, Behaviour> behaviours_;
  std::map<std::string, int> probe_counts_;
  std::multimap<Time, ProbeResult> in_flight_;
  Notices notices_;
};

}  // namespace gslb::test
