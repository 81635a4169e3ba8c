#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/ip.h"
#include "base/result.h"

namespace gslb {

enum class MockHealth : uint8_t { kOk, kFailing, kHanging };

struct MockReply {
  int status = 200;
  std::string body;
  std::map<std::string, std::string> headers;
  bool hang = false;  // Hold the request until the reply is changed or the client leaves.
};

struct MockRequest {
  SocketAddress client;
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  // By lower-case name.
  std::string body;
};

// PEM text, not file names.
struct MockTls {
  std::string certificate;
  std::string key;
};

// Stands in for a region, serving from a thread of its own. Any thread may call it.
//
//   GET /healthz, GET /   200, 503 or silence
//   GET /load             {"utilization": 0.5}
//   POST /control?health=ok|503|hang&utilization=0.9
class MockRegion {
 public:
  static constexpr size_t kRequestsKept = 1000;

  // Port 0 takes any free one. Destroying it closes the port, so that connections are refused.
  static Result<std::unique_ptr<MockRegion>> start(const SocketAddress& listen,
                                                   const std::optional<MockTls>& tls = {});
  ~MockRegion();

  [[nodiscard]] const SocketAddress& address() const { return address_; }
  [[nodiscard]] std::string url(const std::string& path) const;

  void set_health(MockHealth health);
  void set_utilization(double utilization);
  void set_reply(const std::string& path, MockReply reply);

  // The latest, oldest first.
  [[nodiscard]] std::vector<MockRequest> requests() const;
  // All there have been for this path.
  [[nodiscard]] size_t request_count(const std::string& path) const;

 private:
  class Server;

  MockRegion();

  void record(const MockRequest& request);
  MockReply control(const MockRequest& request);

  SocketAddress address_;
  std::optional<MockTls> tls_;
  mutable std::mutex mutex_;
  std::map<std::string, MockReply> replies_;
  std::deque<MockRequest> requests_;
  std::map<std::string, size_t> counts_;
  std::unique_ptr<Server> server_;
};

}  // namespace gslb
