#pragma once

#include <string_view>

#include "base/result.h"
#include "probes/client/http.h"

// grpc.health.v1.Health/Check. Its messages have one field each, which needs no protobuf library.
namespace gslb::probes {

// Completes a request whose URL so far is only the origin.
void make_grpc_health_request(std::string_view service, HttpRequest& request);

// Succeeds when the answer is SERVING.
Status judge_grpc_health(const HttpResponse& response);

}  // namespace gslb::probes
