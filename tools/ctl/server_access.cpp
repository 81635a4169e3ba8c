#include "tools/ctl/server_access.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "base/byte_order_mark.h"
#include "base/file.h"
#include "base/owner.h"
#include "base/text.h"
#include "base/token_file.h"
#include "server/sources/config/settings.h"
#include "server/sources/config/state_dir.h"

namespace gslb::ctl {
namespace {

constexpr size_t kMaxConfigBytes = size_t{256} << 20;

// The top-level keys that say where the server is, as a configuration of their own.
std::string admin_keys_of(std::string_view text) {
  std::string kept;
  bool keeping = false;
  for (const std::string_view line : split(without_byte_order_mark(text), '\n')) {
    const bool is_key = !trim(line).empty() && line.find_first_of(" \t#}") != 0;
    if (is_key) keeping = line.starts_with("admin:") || line.starts_with("state_dir:");
    if (keeping) kept += std::string(line) + '\n';
  }
  return kept + "zones: {invalid: {nameservers: [ns.example]}}\n";
}

Result<config::Settings> settings_with_admin(const std::string& path) {
  const auto text = read_file(path, kMaxConfigBytes);
  if (!text) return failure("{}; give -c FILE or --server URL", text.error().message);
  Diagnostics diagnostics;
  auto settings = config::parse_settings(*text, path, diagnostics, config::Credentials::kSkip);
  if (settings && settings->admin) return *std::move(settings);
  if (settings) {
    return failure(
        "{} has no admin listener: add admin: {{listen: \"127.0.0.1:8053\"}} and restart gslbd",
        path);
  }
  Diagnostics ignored;
  settings =
      config::parse_settings(admin_keys_of(*text), path, ignored, config::Credentials::kSkip);
  if (settings && settings->admin) return *std::move(settings);
  const auto first =
      std::ranges::find(diagnostics.entries(), Severity::kError, &Diagnostic::severity);
  return failure("{}; mend it, or give --server and --token-file", first->to_string());
}

// A name that the certificate is good for, which need not be the address that it is served on.
std::optional<std::string> certified_name(const std::string& cert_file) {
  const Owner<BIO, BIO_free> file(BIO_new_file(cert_file.c_str(), "r"));
  const Owner<X509, X509_free> certificate(
      file ? PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr) : nullptr);
  if (!certificate) return std::nullopt;
  const Owner<GENERAL_NAMES, GENERAL_NAMES_free> names(static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(certificate.get(), NID_subject_alt_name, nullptr, nullptr)));
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    const GENERAL_NAME* entry = sk_GENERAL_NAME_value(names.get(), index);
    if (entry->type != GEN_DNS) continue;
    const ASN1_STRING* text = entry->d.dNSName;
    std::string name(text->data, text->data + text->length);
    return name.starts_with('*') ? name.replace(0, 1, "gslbd") : name;
  }
  return std::nullopt;
}

}  // namespace

Result<std::string> parse_server_url(std::string_view text) {
  std::string url(trim(text));
  if (url.find("://") == std::string::npos) url = "http://" + url;
  while (url.ends_with('/')) url.pop_back();
  const std::string folded = to_lower(url);
  if (folded.starts_with("http://") || folded.starts_with("https://")) return url;
  return failure("\"{}\" is not a URL such as https://ns1.example.com:8053", text);
}

Result<ServerAccess> access_from_config(const std::string& path) {
  const auto settings = settings_with_admin(path);
  if (!settings) return settings.error();

  SocketAddress address = settings->admin->listen;
  if (address.ip.is_unspecified())
    address.ip = *IpAddress::parse(address.ip.is_v4() ? "127.0.0.1" : "::1");
  const auto& tls = settings->admin->tls;
  ServerAccess access{.url = (tls ? "https://" : "http://") + address.to_string(),
                      .token = read_token(config::token_folder(path, settings->state_dir) + "/" +
                                          admin::kAdminTokenFile)};
  if (!tls) return access;

  // The server's own certificate is the one to trust.
  access.ca_file = tls->cert_file;
  if (const auto name = certified_name(tls->cert_file)) {
    access.url = fmt::format("https://{}:{}", *name, address.port);
    access.connect_to = probes::Destination{address.ip.to_string(), address.port};
  }
  return access;
}

}  // namespace gslb::ctl
