#include "server/admin/message.h"

#include <sodium.h>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace gslb::admin {
namespace {

constexpr uint32_t kLongestRetryAfterSeconds = 3;

std::string value_in(const Request::Values& values, std::string_view name) {
  const auto found = values.find(name);
  return found == values.end() ? "" : std::string(trim(found->second));
}

}  // namespace

std::string Request::parameter(std::string_view name) const { return value_in(query, name); }

std::string Request::header(std::string_view name) const { return value_in(headers, name); }

Reply json_reply(int status, const nlohmann::json& body) {
  // A probe's error or a header may hold bytes that are not UTF-8.
  return {status, body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'};
}

Reply text_reply(int status, std::string text) {
  return {status, std::move(text), "text/plain; charset=utf-8"};
}

Reply error_reply(int status, std::string_view message) {
  Reply reply = json_reply(status, {{"error", message}});
  if (status == http_status::kUnavailable) {
    const uint32_t seconds = 1 + randombytes_uniform(kLongestRetryAfterSeconds);
    reply.headers.emplace_back("Retry-After", std::to_string(seconds));
  }
  if (status == http_status::kUnauthorized)
    reply.headers.emplace_back("WWW-Authenticate", "Bearer");
  return reply;
}

}  // namespace gslb::admin
