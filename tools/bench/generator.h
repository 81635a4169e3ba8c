#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "tools/bench/scenario.h"
#include "tools/bench/wire.h"

namespace gslb::bench {

// What came back.
struct Score {
  uint64_t sent = 0;
  uint64_t replies = 0;
  uint64_t correct = 0;  // One address, of the service asked for; or an exact echo.
  uint64_t nearest = 0;  // Correct, and from the region nearest the client.
  uint64_t scope_bits = 0;
  std::vector<double> latencies_us;  // Of correct replies, when asked for.
};

// Sends a workload to one server, round and round, and checks each reply against its query.
class Generator {
 public:
  Generator(Wire& wire, const SocketAddress& server, const Workload& workload);

  // Keeps `in_flight` queries outstanding, so the server is always busy but drops none.
  Score saturate(Duration length, size_t in_flight);
  // Sends at a steady rate, whatever comes back.
  Score pace(Duration length, double per_second);

  // The steps of pace(), for running several generators at once.
  void send_due(Duration elapsed, double per_second, size_t burst);
  void collect();
  Score take_score() { return std::exchange(score_, {}); }

 private:
  struct Pending {
    const PlannedQuery* query = nullptr;
    Time sent;
  };

  void send(size_t count);
  void check(zones::Bytes reply);
  Score finish();

  Wire& wire_;
  SocketAddress server_;
  const Workload& workload_;
  size_t next_ = 0;
  bool timing_ = false;
  std::array<std::string, Wire::kBurst> outgoing_;
  std::vector<Pending> pending_;  // By message id.
  Score score_;
};

}  // namespace gslb::bench
