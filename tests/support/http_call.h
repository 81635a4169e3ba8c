#pragma once

#include <string>
#include <vector>

namespace gslb::test {

struct HttpCall {
  std::string method = "GET";
  std::string url;
  std::string token;                 // Sent as a bearer token.
  std::string body;                  // Sent as JSON, unless `headers` gives another type.
  std::vector<std::string> headers;  // "Name: value"
  std::vector<std::string> curl_flags;
};

struct HttpOutcome {
  int status = 0;  // 0 if no response came; `body` then holds curl's complaint.
  std::string body;
  std::vector<std::string> headers;

  // The value of a header, or "".
  [[nodiscard]] std::string header(const std::string& name) const;
};

// Made by the curl program.
HttpOutcome http(const HttpCall& call);
HttpOutcome http_get(const std::string& url);

}  // namespace gslb::test
