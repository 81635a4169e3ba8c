#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/sources/config/configuration.h"
#include "server/steering/staged_change.h"
#include "tests/support/temp_folder.h"

namespace gslb::test {

// What clients are asked for, nearest to india, europe and east in turn.
inline constexpr const char* kMumbai = "49.32.0.0";
inline constexpr const char* kBerlin = "80.128.0.0";
inline constexpr const char* kBoston = "18.0.0.0";

// A folder of configuration files for the zone example.com, with a geo database that locates those.
class ConfigFolder : public TempFolder {
 public:
  ConfigFolder();

  // Adds the zone to `text`, and writes it as the main file. `rules` go under `geo`.
  std::string configure(std::string_view text, std::string_view rules = "") const;

  std::string zones = "example.com: {nameservers: ns.example.net}";
};

// The regions india, europe, east and west, each with `keys`.
std::string four_regions(std::string_view keys = "load: {}");

// A server without its I/O: the real reader, Engine, store and responder, on a virtual clock.
class VirtualServer {
 public:
  // It has probed everything once by the time that this returns.
  VirtualServer(const ConfigFolder& folder, std::set<std::string> failing_hosts = {});

  // Returns the messages, which are empty if there were no errors.
  std::string reload();
  // A reload in two steps, as for a large change. The configuration must be sound.
  void stage_reload();
  void commit_reload();
  // Swaps in a latency map, as the daemon does without a reload. An empty text is no map.
  void follow(std::string_view latency_map);
  // Another process starts from the store, as after a stop or in a handover.
  void restart();
  // One that has just read the files, and has this one's state. It has probed nothing yet.
  [[nodiscard]] VirtualServer twin() const;

  void send(steering::Event event);
  void pass(Duration time);
  // Waits until the probes have followed.
  void set_failing(std::set<std::string> hosts);
  void drain(steering::Drain drain);
  void lift_drains() { send(steering::DrainsChanged{}); }

  // The whole reply, with any signatures, to a client in the /24 that comes `index` after `block`.
  // One that is truncated is followed by the reply over TCP.
  [[nodiscard]] std::string reply(const std::string& name, const std::string& type,
                                  std::string_view block, int index) const;
  [[nodiscard]] steering::Decision decide(std::string_view name, std::string_view block,
                                          int index = 0, Family family = Family::kIpv4) const;
  // How many of 250 subnets of the block get each endpoint, or "SERVFAIL".
  [[nodiscard]] std::map<std::string, int> spread(std::string_view name,
                                                  std::string_view block) const;

  [[nodiscard]] const steering::Engine& engine() const { return *engine_; }
  [[nodiscard]] const query::Catalog& catalog() const { return *configuration_.catalog; }
  [[nodiscard]] Time now() const { return now_; }

  std::set<std::string> failing;
  std::set<std::string> hanging;       // When these fail, it is by a timeout and not by a refusal.
  std::set<std::string> inconclusive;  // No probe can be sent to these.
  std::map<std::string, int> probes;   // By host.
  steering::Notices notices;
  std::string warnings;  // Of the latest load.

 private:
  VirtualServer(const VirtualServer& other, steering::EngineMemory memory);

  void start(steering::EngineMemory memory);
  void act_on(const steering::Actions& actions);
  // Returns the messages if there were errors.
  std::string load(const config::Configuration* previous);

  const ConfigFolder& folder_;
  Time now_ = Time(24h * 365 * 50);
  config::Configuration configuration_;
  std::optional<steering::Engine> engine_;
  std::optional<config::Configuration> staged_configuration_;
  std::shared_ptr<steering::StagedChange> staged_;
  mutable std::shared_ptr<const query::Signatures> signatures_;  // Brought up to date by reply().
  int drains_made_ = 0;
};

}  // namespace gslb::test
