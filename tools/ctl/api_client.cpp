#include "tools/ctl/api_client.h"

#include <curl/curl.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <random>
#include <thread>

#include "base/owner.h"
#include "base/text.h"
#include "probes/client/http_client.h"

namespace gslb::ctl {
namespace {

constexpr int kUnauthorized = 401;
constexpr int kUnavailable = 503;
constexpr size_t kMaxReplyBytes = size_t{512} << 20;

uint64_t entropy() {
  std::random_device device;
  return uint64_t{device()} << 32 | device();
}

// "user@host", where the user is the one behind any sudo.
std::string operator_name() {
  const passwd* account = getpwuid(getuid());
  std::string user = account != nullptr ? account->pw_name : std::to_string(getuid());
  if (const char* original = std::getenv("SUDO_USER")) user = original;
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  return escape_controls(user + "@" + host.data());
}

std::string url_of(const ServerAccess& server, const ApiCall& call) {
  std::vector<std::string> parameters;
  for (const auto& [name, value] : call.query) {
    if (value.empty()) continue;
    const Owner<char, curl_free> escaped(curl_easy_escape(nullptr, value.c_str(), 0));
    parameters.push_back(name + "=" + escaped.get());
  }
  return server.url + call.path + (parameters.empty() ? "" : "?") + join(parameters, "&");
}

probes::HttpRequest request_for(const ServerAccess& server, const ApiCall& call) {
  probes::HttpRequest request{.url = url_of(server, call),
                              .method = call.method,
                              .tls = {.ca_file = server.ca_file},
                              .connect_to = server.connect_to,
                              .timeout = call.timeout,
                              .max_body = kMaxReplyBytes};
  if (server.token) request.headers.push_back({"Authorization", "Bearer " + *server.token});
  if (call.method != "GET") {
    const std::string random_key = fmt::format("{:016x}{:016x}", entropy(), entropy());
    request.headers.push_back({"Idempotency-Key", call.key.value_or(random_key)});
    request.headers.push_back({"Gslb-Actor", operator_name()});
  }
  if (!call.body.is_null()) {
    request.headers.push_back({"Content-Type", "application/json"});
    request.body = call.body.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return request;
}

probes::HttpResponse perform(const probes::HttpRequest& request) {
  Loop loop;
  probes::HttpClient client(loop);
  probes::HttpResponse result;
  client.start(request, [&](probes::HttpResponse response) {
    result = std::move(response);
    loop.stop();
  });
  loop.run();
  return result;
}

bool mentions(const probes::HttpResponse& response, std::string_view word) {
  return response.cause.find(word) != std::string::npos;
}

bool is_worth_retrying(const probes::HttpResponse& response) {
  return response.answered() ? response.status == kUnavailable : !mentions(response, "certificate");
}

Reply read_reply(const ServerAccess& server, const probes::HttpResponse& response) {
  if (!response.answered()) {
    const std::string where =
        server.connect_to ? probes::to_authority(*server.connect_to) : server.url;
    return {0, {{"error", fmt::format("cannot reach gslbd at {}: {}", where, response.cause)}}};
  }
  Reply reply{response.status, Json::parse(response.body, nullptr, false)};
  if (!reply.body.is_object() || (!reply.ok() && text_at(reply.body, "error").empty())) {
    return {
        0,
        {{"error", fmt::format("{} answered with HTTP {}, but not as gslbd's admin listener does",
                               server.url, response.status)}}};
  }
  if (reply.status == kUnauthorized && !server.token) {
    reply.body["error"] = "the server wants its admin token (on the nameserver, use sudo): " +
                          server.token.error().message;
  }
  return reply;
}

}  // namespace

Duration retry_pause(int attempt, std::optional<Duration> retry_after, Random& random) {
  const double ceiling = std::min(0.1 * (1 << std::min(attempt, 8)), 3.0);
  return retry_after.value_or(0s) + from_seconds(random.between(ceiling / 4, ceiling));
}

Reply call_api(const ServerAccess& server, const ApiCall& call) {
  const probes::HttpRequest request = request_for(server, call);
  Random random(entropy());
  std::optional<Time> deadline;
  bool in_doubt = false;
  for (int attempt = 1;; ++attempt) {
    const probes::HttpResponse response = perform(request);
    if (!is_worth_retrying(response)) return read_reply(server, response);
    in_doubt |= call.method != "GET" && !response.answered() && !mentions(response, "refused");

    // Counted from the first failure, so that an attempt which timed out is tried again.
    if (!deadline) deadline = steady_now() + call.retry_for;
    const Duration left = *deadline - steady_now();
    if (left > response.retry_after.value_or(0s)) {
      std::this_thread::sleep_for(
          std::min(retry_pause(attempt, response.retry_after, random), left));
      continue;
    }
    Reply reply = read_reply(server, response);
    if (in_doubt) {
      reply.body["warnings"].push_back(
          "the change may have been made all the same: see gslbctl history");
    }
    return reply;
  }
}

}  // namespace gslb::ctl
