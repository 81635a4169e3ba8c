#include "tests/end_to_end/administered.h"

#include <poll.h>

#include "tests/end_to_end/openapi.h"

namespace gslb::test {

std::string Administered::config_with_api(Variation variation) {
  if (variation.rest.find("admin:") == std::string::npos) variation.rest += "\nadmin: {}";
  return config(variation);
}

JsonOutcome Administered::api(const std::string& method, const std::string& target,
                              const std::string& body, const std::string& key) const {
  const HttpOutcome outcome = admin_.call(method, target, body, key);
  if (outcome.status == 0) throw std::runtime_error(outcome.body);
  EXPECT_THAT(departures_from_openapi(method, target, outcome), ::testing::IsEmpty()) << target;
  return {outcome.status, nlohmann::json::parse(outcome.body)};
}

JsonOutcome Administered::reload_with(const std::string& text) const {
  folder_.write("gslbd.yaml", text);
  return api("POST", "/v1/reload");
}

std::vector<nlohmann::json> Administered::history_of(std::string_view kind) const {
  const nlohmann::json history = api("GET", "/v1/history?limit=20000").body.at("history");
  std::vector<nlohmann::json> entries;
  for (const nlohmann::json& entry : history) {
    if (entry["kind"] == kind) entries.push_back(entry);
  }
  return entries;
}

std::string RawHttp::rest() {
  std::string received;
  std::array<char, 4096> block{};
  pollfd wanted{.fd = client_.fd(), .events = POLLIN};
  while (poll(&wanted, 1, static_cast<int>(kPatience / 1ms)) > 0) {
    const ssize_t count = recv(client_.fd(), block.data(), block.size(), 0);
    if (count <= 0) break;
    received.append(block.data(), count);
  }
  return received;
}

}  // namespace gslb::test
