#include "tests/support/admin_client.h"

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/text.h"
#include "tests/support/must.h"

namespace gslb::test {

std::string AdminClient::token(std::string_view file) const {
  return std::string(trim(must(read_file(fmt::format("{}/{}", state_dir_, file), 4096))));
}

HttpOutcome AdminClient::call(const std::string& method, std::string_view path,
                              const std::string& body, const std::string& key) const {
  HttpCall request{.method = method, .url = url(path), .token = token(), .body = body};
  if (!key.empty()) request.headers.push_back("Idempotency-Key: " + key);
  return http(request);
}

nlohmann::json AdminClient::get(std::string_view path) const {
  const HttpOutcome outcome = call("GET", path);
  if (outcome.status == 200) return nlohmann::json::parse(outcome.body);
  throw std::runtime_error(fmt::format("GET {}: {} {}", path, outcome.status, outcome.body));
}

std::optional<double> AdminClient::metric(std::string_view series) const {
  const std::string text = call("GET", "/metrics").body;
  const std::string start = std::string(series) + ' ';
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(start)) return parse_double(line.substr(start.size()));
  }
  return std::nullopt;
}

}  // namespace gslb::test
