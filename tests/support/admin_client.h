#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "tests/support/http_call.h"

namespace gslb::test {

// Calls one daemon's admin API, with its token.
class AdminClient {
 public:
  // `url` is as in "http://127.0.0.1:8053".
  AdminClient(std::string url, std::string state_dir)
      : url_(std::move(url)), state_dir_(std::move(state_dir)) {}

  [[nodiscard]] std::string url(std::string_view path) const { return url_ + std::string(path); }
  [[nodiscard]] std::string token(std::string_view file = "admin.token") const;

  // `key` is an Idempotency-Key.
  HttpOutcome call(const std::string& method, std::string_view path, const std::string& body = {},
                   const std::string& key = {}) const;
  // Throws unless the status is 200.
  [[nodiscard]] nlohmann::json get(std::string_view path) const;
  // As in metric(R"(gslbd_reloads_total{result="applied"})"). Nothing if there is no such series.
  [[nodiscard]] std::optional<double> metric(std::string_view series) const;

 private:
  std::string url_;
  std::string state_dir_;
};

}  // namespace gslb::test
