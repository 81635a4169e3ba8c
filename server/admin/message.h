#pragma once

#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ip.h"
#include "server/admin/caller.h"
#include "server/admin/packed_text.h"

namespace gslb::admin {

namespace http_status {
inline constexpr int kOk = 200;
inline constexpr int kCreated = 201;
inline constexpr int kNotModified = 304;
inline constexpr int kBadRequest = 400;
inline constexpr int kUnauthorized = 401;
inline constexpr int kForbidden = 403;
inline constexpr int kNotFound = 404;
inline constexpr int kMethodNotAllowed = 405;
inline constexpr int kConflict = 409;
inline constexpr int kPreconditionFailed = 412;
inline constexpr int kTooLarge = 413;
inline constexpr int kUnprocessable = 422;
inline constexpr int kUnavailable = 503;
}  // namespace http_status

struct Request {
  using Values = std::map<std::string, std::string, std::less<>>;

  std::string method;
  std::string path;
  Values query;
  Values headers;  // By their names in lower case.
  std::string body;
  IpAddress peer;
  Caller caller;  // Set by the Api, before any handler sees the request.

  // Each is trimmed, and empty if it is absent.
  [[nodiscard]] std::string parameter(std::string_view name) const;
  [[nodiscard]] std::string header(std::string_view name) const;
};

struct Reply {
  int status = http_status::kOk;
  std::string body;
  std::string content_type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers;
  // In place of `body`, where that may be long. Many replies may share one.
  std::shared_ptr<const PackedText> long_body;
};

// To be called once, from any thread.
using Respond = std::function<void(Reply)>;

Reply json_reply(int status, const nlohmann::json& body);
Reply text_reply(int status, std::string text);
// A 503 gets a Retry-After with jitter, so that clients turned away together come back apart.
Reply error_reply(int status, std::string_view message);
// For a check of a Caller that has failed.
inline Reply forbidden(const Status& check) {
  return error_reply(http_status::kForbidden, check.error().message);
}

}  // namespace gslb::admin
