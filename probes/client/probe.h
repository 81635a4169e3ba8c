#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "probes/client/http.h"
#include "probes/reports.h"

namespace gslb::probes {

// One run of a check: what to send, and what the reply means. It does no I/O.
class Probe {
 public:
  // Reading stops here, so that a probe of a large page stays cheap.
  static constexpr size_t kMaxBodyRead = size_t{1} << 20;

  explicit Probe(ProbeOrder order) : order_(std::move(order)) {}

  // The request refers to this object, which must stay where it is until the reply has come.
  HttpRequest request();
  [[nodiscard]] ProbeResult judge(const HttpResponse& response) const;

 private:
  bool scan(std::string_view piece);
  [[nodiscard]] bool is_decided_by(const HttpResponse& response) const;
  [[nodiscard]] bool expects(int status) const;
  [[nodiscard]] Status judge_http(const HttpResponse& response) const;

  ProbeOrder order_;
  size_t body_read_ = 0;
  bool body_matched_ = false;
  std::string body_tail_;  // Where a match that spans two pieces may have begun.
};

bool uses_tls(const ProbeRequest& request);

}  // namespace gslb::probes
