#include "probes/client/probe.h"

#include <algorithm>

#include "probes/client/grpc_health.h"

namespace gslb::probes {
namespace {

std::string origin_of(const Check& check) {
  const ProbeRequest& asked = check.probe.request;
  const bool named = !asked.host.empty() && asked.type != ProbeType::kTcp;
  return fmt::format("{}://{}", uses_tls(asked) ? "https" : "http",
                     to_authority(named ? Destination{asked.host, asked.port} : check.destination));
}

}  // namespace

bool uses_tls(const ProbeRequest& request) {
  return request.type == ProbeType::kHttps || (request.type == ProbeType::kGrpc && request.tls);
}

HttpRequest Probe::request() {
  const Check& check = *order_.check;
  const ProbeRequest& asked = check.probe.request;
  HttpRequest request{.url = origin_of(check),
                      .headers = asked.headers,
                      .tls = asked.tls.value_or(TlsSettings{}),
                      .connect_to = check.destination,
                      .timeout = check.probe.timing.timeout};
  if (asked.type == ProbeType::kTcp) {
    request.protocol = HttpProtocol::kConnectOnly;
  } else if (asked.type == ProbeType::kGrpc) {
    make_grpc_health_request(asked.grpc_service, request);
  } else {
    request.url += asked.path;
    request.method = asked.method;
    request.on_data = [this](std::string_view piece) { return scan(piece); };
  }
  return request;
}

bool Probe::scan(std::string_view piece) {
  const std::string& expected = order_.check->probe.request.expect_body;
  piece = piece.substr(0, kMaxBodyRead - body_read_);
  body_read_ += piece.size();
  if (!expected.empty() && !body_matched_) {
    body_tail_ += piece;
    body_matched_ = body_tail_.find(expected) != std::string::npos;
    body_tail_.erase(0, body_tail_.size() - std::min(body_tail_.size(), expected.size()));
  }
  return body_read_ < kMaxBodyRead;
}

ProbeResult Probe::judge(const HttpResponse& response) const {
  ProbeResult result{.id = order_.id, .cause = response.cause, .latency = response.elapsed};
  if (!is_decided_by(response)) {
    if (response.outcome == TransferOutcome::kFailed) result.verdict = Verdict::kFailed;
    return result;
  }

  const ProbeType type = order_.check->probe.request.type;
  Status health;
  if (type == ProbeType::kGrpc) {
    health = judge_grpc_health(response);
  } else if (type != ProbeType::kTcp) {
    health = judge_http(response);
  }
  result.verdict = health ? Verdict::kPassed : Verdict::kFailed;
  result.cause = health ? "" : health.error().message;
  if (!health) result.retry_after = response.retry_after;
  return result;
}

// Once the reply has said all that is judged, it does not matter how the exchange ended.
bool Probe::is_decided_by(const HttpResponse& response) const {
  if (response.answered()) return true;
  const ProbeRequest& asked = order_.check->probe.request;
  constexpr int kFirstFinalStatus = 200;
  if (asked.type == ProbeType::kGrpc || response.status < kFirstFinalStatus) return false;
  return asked.expect_body.empty() || body_matched_ || !expects(response.status);
}

bool Probe::expects(int status) const {
  return std::ranges::any_of(
      order_.check->probe.request.expect_status,
      [&](const StatusRange& range) { return range.first <= status && status <= range.last; });
}

Status Probe::judge_http(const HttpResponse& response) const {
  const ProbeRequest& asked = order_.check->probe.request;
  if (!expects(response.status)) return failure("HTTP {}", response.status);
  if (!asked.expect_body.empty() && !body_matched_) {
    return failure("the body lacks the expected text");
  }
  return {};
}

}  // namespace gslb::probes
