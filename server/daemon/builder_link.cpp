#include "server/daemon/builder_link.h"

#include <nlohmann/json.hpp>

namespace gslb::daemon {

void BuilderLink::send(const latency::Settings& to, probes::HttpRequest request, OnResponse done) {
  request.url = to.from + request.url;
  request.tls = to.tls;
  request.headers.push_back({"Authorization", "Bearer " + to.token});
  request.headers.push_back({kInstanceHeader, instance_});
  // Shared, since a body may be a whole map.
  client_.post([this, shared = std::make_shared<probes::HttpRequest>(std::move(request)),
                done = std::move(done)](probes::HttpClient& client) {
    client.start(std::move(*shared), [this, done](probes::HttpResponse response) {
      inbox_.post([done, response = std::move(response)]() mutable { done(std::move(response)); });
    });
  });
}

std::string describe_builder_failure(const latency::Settings& to,
                                     const probes::HttpResponse& response) {
  constexpr size_t kLongestQuoted = 1000;
  if (!response.answered()) {
    return fmt::format("the builder at {} cannot be reached: {}", to.from, response.cause);
  }
  const auto body = nlohmann::json::parse(response.body.substr(0, kLongestQuoted), nullptr, false);
  const bool says_why = body.contains("error") && body.at("error").is_string();
  return fmt::format("the builder at {} answers HTTP {}{}", to.from, response.status,
                     says_why ? ": " + body.at("error").get<std::string>() : "");
}

}  // namespace gslb::daemon
