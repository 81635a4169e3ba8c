#include "probes/client/grpc_health.h"

#include <array>

#include "base/text.h"

namespace gslb::probes {
namespace {

// A message is framed by a byte that says whether it is compressed, and a four-byte length.
constexpr size_t kGrpcPrefixBytes = 5;
constexpr char kServiceFieldTag = 0x0a;  // Field 1, length-delimited.
constexpr char kStatusFieldTag = 0x08;   // Field 1, varint.
constexpr size_t kMaxHealthReplyBytes = 4096;

std::string grpc_frame(std::string_view message) {
  std::string frame(1, '\0');
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(message.size() >> shift);
  return frame.append(message);
}

std::string encode_health_request(std::string_view service) {
  if (service.empty()) return {};
  std::string message(1, kServiceFieldTag);
  size_t length = service.size();
  for (; length >= 0x80; length >>= 7) message += static_cast<char>(length | 0x80);
  message += static_cast<char>(length);
  return message.append(service);
}

Status judge_health_message(std::string_view body) {
  const std::string_view message = body.substr(std::min(body.size(), kGrpcPrefixBytes));
  if (body != grpc_frame(message)) return failure("malformed gRPC reply");
  // Protobuf leaves out a field whose value is zero.
  const bool has_status = message.size() >= 2 && message[0] == kStatusFieldTag;
  const size_t status = has_status ? static_cast<uint8_t>(message[1]) : 0;
  constexpr std::array kNames{"UNKNOWN", "SERVING", "NOT_SERVING", "SERVICE_UNKNOWN"};
  if (status == 1) return {};
  return failure("gRPC health is {}", kNames[status < kNames.size() ? status : 0]);
}

}  // namespace

void make_grpc_health_request(std::string_view service, HttpRequest& request) {
  request.url += "/grpc.health.v1.Health/Check";
  request.method = "POST";
  request.protocol = HttpProtocol::kHttp2;
  request.headers.push_back({"Content-Type", "application/grpc"});
  request.headers.push_back({"TE", "trailers"});
  request.body = grpc_frame(encode_health_request(service));
  request.max_body = kMaxHealthReplyBytes;
}

Status judge_grpc_health(const HttpResponse& response) {
  if (response.status != 200) return failure("HTTP {}", response.status);
  const auto code = parse_unsigned(find_header(response.headers, "grpc-status").value_or(""));
  if (!code) return failure("the reply is not gRPC");
  if (*code == 5) return failure("gRPC status 5: the server does not know this service");
  if (*code == 12) return failure("gRPC status 12: the server has no health service");
  if (*code != 0) return failure("gRPC status {}", *code);
  return judge_health_message(response.body);
}

}  // namespace gslb::probes
