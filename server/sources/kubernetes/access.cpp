#include "server/sources/kubernetes/access.h"

#include <cstdlib>

#include "base/base64.h"
#include "base/byte_order_mark.h"
#include "base/regular_file.h"
#include "base/text.h"
#include "server/sources/kubernetes/json_fields.h"

namespace gslb::kubernetes {

Result<Access> read_pod_access(const std::string& folder) {
  const char* const host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* const port_text = std::getenv("KUBERNETES_SERVICE_PORT");
  const uint64_t port = parse_unsigned(port_text != nullptr ? port_text : "").value_or(0);
  if (host == nullptr || *host == '\0' || port == 0 || port > UINT16_MAX) {
    return failure(
        "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not set, as they are in a pod; "
        "give the cluster a kubeconfig");
  }
  Result<std::string> authorities = read_regular_file(folder + "/ca.crt", kMostCredentialBytes);
  if (!authorities) return authorities.error();
  return Access{.server = {host, static_cast<uint16_t>(port)},
                .pem = {.authorities = *std::move(authorities)},
                .token_file = folder + "/token"};
}

Result<probes::HttpRequest> request_for(const Access& access, std::string_view target) {
  probes::HttpRequest request{.headers = {{"Accept", "application/json"}},
                              .tls = {.verify = access.verifies},
                              .pem = access.pem,
                              .proxy = access.proxy};
  probes::Destination named = access.server;
  if (!access.tls_server_name.empty()) {
    named.host = access.tls_server_name;
    request.connect_to = access.server;
    request.headers.push_back({"Host", probes::to_authority(access.server)});
  }
  request.url =
      fmt::format("{}://{}{}{}", access.scheme, probes::to_authority(named), access.path, target);

  const Result<std::string> stored =
      access.token_file.empty() ? access.token
                                : read_regular_file(access.token_file, kMostCredentialBytes);
  if (!stored) return stored.error();
  const std::string token(trim(without_byte_order_mark(*stored)));
  if (token.empty() && !access.token_file.empty()) return failure("{} is empty", access.token_file);
  if (token != escape_controls(token)) return failure("the token is not one line of text");
  if (!token.empty()) request.headers.push_back({"Authorization", "Bearer " + token});
  return request;
}

std::string write_exec_info(const Access& access) {
  json spec{{"interactive", false}};
  if (access.plugin->wants_cluster) {
    json& cluster = spec["cluster"] = {{"server", access.url()}};
    if (!access.verifies) cluster["insecure-skip-tls-verify"] = true;
    if (!access.tls_server_name.empty()) cluster["tls-server-name"] = access.tls_server_name;
    if (!access.proxy.empty()) cluster["proxy-url"] = access.proxy;
    if (!access.pem.authorities.empty()) {
      cluster["certificate-authority-data"] = to_base64(access.pem.authorities);
    }
  }
  const json info{
      {"apiVersion", access.plugin->api_version}, {"kind", "ExecCredential"}, {"spec", spec}};
  return info.dump(-1, ' ', false, json::error_handler_t::replace);
}

Result<Credential> read_credential(std::string_view printed) {
  const json whole = parse_leniently(printed);
  const json& status = field_at(whole, "status");
  Credential credential{text_at(status, "token"), text_at(status, "clientCertificateData"),
                        text_at(status, "clientKeyData")};
  if (credential.token.empty() && (credential.certificate.empty() || credential.key.empty())) {
    return failure("it printed no ExecCredential with a token or a certificate");
  }
  if (const std::string expiry = text_at(status, "expirationTimestamp"); !expiry.empty()) {
    const Result<Time> time = parse_rfc3339(expiry);
    if (!time) return failure("its expirationTimestamp is not an RFC 3339 time");
    credential.expires_at = *time;
  }
  return credential;
}

}  // namespace gslb::kubernetes
