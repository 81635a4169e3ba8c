#pragma once

#include <list>

#include "tools/bench/server.h"

namespace gslb::bench {

inline constexpr size_t kInFlight = 128;

// How long and how large a run is.
struct Effort {
  int services = 1000;
  int many_services = 10'000;
  size_t clients = 100'000;
  int starts = 3;
  int rounds = 15;
  Duration round = 300ms;
  Duration flood = 2s;
  int idle_connections = 1000;
  Duration idle = 12s;  // Longer than any of the control loop's periods.
  int reloads = 20;
  int unread_scrapes = 200;
  Duration soak = 30min;
};

// What the parts of a run share.
struct Bench {
  Effort effort;
  Scenario scenario;
  std::vector<ClientSubnet> clients;
  Workload workload;
  Cores cores;
};

using Servers = std::list<Server>;

// Starts one on the next port of `host`.
Server& add_server(Servers& servers, const Bench& bench, const std::string& name,
                   const Recipe& recipe, const std::string& host = "127.0.0.1");

// Each prints its tables, and throws if gslbd gives a wrong answer.
void measure_sockets(const Bench& bench);
void measure_xdp(const Bench& bench);
void measure_scale(const Bench& bench);
void measure_signed(const Bench& bench);
void measure_against(const Bench& bench, const std::string& other_gslbd);
void measure_floods(const Bench& bench);
void measure_tcp(const Bench& bench);
void measure_latency(const Bench& bench);
// A hundred records for each of `many_services` come in by AXFR, to gslbd and to Knot.
void measure_transfer(const Bench& bench);
// These have `many_services` with probes: the start and the control loop's stalls; memory under
// reloads and scrapes; two nodes that share an etcd; and the silent loss of a region.
void measure_large(const Bench& bench);
void measure_memory(const Bench& bench);
void measure_fleet(const Bench& bench);
void measure_blackhole(const Bench& bench);
// Three nodes are given `many_services` through the API, and then a stream of changes.
void measure_changes(const Bench& bench);
// Half of `many_services` come from a real Kubernetes API server.
void measure_kubernetes(const Bench& bench);
// Also throws if memory or descriptors grow.
void measure_soak(const Bench& bench);

}  // namespace gslb::bench
