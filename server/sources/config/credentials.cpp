#include "server/sources/config/credentials.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/byte_order_mark.h"
#include "base/regular_file.h"
#include "base/text.h"
#include "server/sources/config/limits.h"
#include "server/sources/config/values.h"

namespace gslb::config {
namespace {

constexpr size_t kMaxCredentialBytes = size_t{4} << 20;
constexpr size_t kMaxHeaderValueBytes = 16384;

std::string read_header_value(const YamlValue& value, CredentialFiles& files) {
  if (!value.is_map()) return value.text().value_or("");
  YamlFields fields = value.fields();
  const std::string prefix = fields["prefix"].text().value_or("");
  const YamlValue file = fields.required("file");
  const auto secret = files.read(file);
  if (secret && secret->empty()) file.error("the file is empty");
  return prefix + std::string(secret.value_or("").substr(0, kMaxHeaderValueBytes + 1));
}

// The path that `value` gives, whose file must hold each of the PEM `blocks`.
std::string read_pem_path(const YamlValue& value, std::initializer_list<std::string_view> blocks,
                          CredentialFiles& files) {
  auto path = value.file_path();
  if (!path) return {};
  const auto content = files.read(value);
  for (const std::string_view block : blocks) {
    if (!content || content->find(fmt::format("{}-----", block)) != std::string::npos) continue;
    value.error(fmt::format("{} holds no {} in PEM form", *path, to_lower(block)));
  }
  return std::move(*path);
}

}  // namespace

std::optional<std::string_view> CredentialFiles::read(const YamlValue& value) {
  const auto path = value.file_path();
  if (!path || credentials_ == Credentials::kSkip) return std::nullopt;
  const Result<Text>& on_disk = read_once(*path);
  Text text = on_disk ? *on_disk : nullptr;
  if ((!text || text->empty()) && earlier_.contains(*path)) text = earlier_.at(*path);
  if (!text) {
    value.error(on_disk.error().message);
    return std::nullopt;
  }
  if (text->starts_with("\u00a0") || text->ends_with("\u00a0")) {
    value.warning(*path + " begins or ends with a no-break space, as pasted from a page");
  }
  if (!text->empty()) used_.emplace(*path, text);
  return *text;
}

const Result<CredentialFiles::Text>& CredentialFiles::read_once(const std::string& path) {
  if (const auto known = contents_.find(path); known != contents_.end()) return known->second;
  const Result<std::string> content = read_regular_file(path, kMaxCredentialBytes);
  if (!content) return contents_.emplace(path, content.error()).first->second;
  if (is_marked_utf16(*content)) {
    return contents_.emplace(path, failure("{}: {}", path, kUtf16Advice)).first->second;
  }
  const Text text = std::make_shared<const std::string>(trim(without_byte_order_mark(*content)));
  return contents_.emplace(path, text).first->second;
}

void CredentialFiles::begin_file(SecretTexts earlier) {
  earlier_ = std::move(earlier);
  used_.clear();
}

SecretTexts CredentialFiles::end_file() {
  earlier_.clear();
  return std::exchange(used_, {});
}

bool is_http_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](uint8_t c) {
    return std::isalnum(c) != 0 ||
           std::string_view("!#$%&'*+-.^_`|~").find(static_cast<char>(c)) != std::string::npos;
  });
}

std::vector<probes::HttpHeader> read_headers(const YamlValue& value, CredentialFiles& files) {
  std::vector<probes::HttpHeader> headers;
  RepeatCheck repeats;
  for (const YamlEntry& entry : value.entries(limit::kShortList)) {
    const auto name = entry.key.text();
    if (name && !is_http_token(*name)) {
      entry.key.error("this is not the name of a header; write each one as Name: value");
      continue;
    }
    probes::HttpHeader header{name.value_or(""),
                              std::string(trim(read_header_value(entry.value, files)))};
    if (header.value != escape_controls(header.value)) {
      entry.value.error("the value must be one line, without control characters");
    } else if (header.value.size() > kMaxHeaderValueBytes) {
      entry.value.error(
          fmt::format("the value is over the limit of {} bytes", kMaxHeaderValueBytes));
    } else if (repeats.is_new(to_lower(header.name), entry.key)) {
      headers.push_back(std::move(header));
    }
  }
  return headers;
}

std::optional<probes::TlsSettings> read_tls(const YamlValue& value, CredentialFiles& files) {
  if (!value.is_map()) {
    return value.boolean().value_or(false) ? std::optional(probes::TlsSettings()) : std::nullopt;
  }
  YamlFields fields = value.fields();
  const YamlValue ca = fields["ca_file"];
  const YamlValue cert = fields["cert_file"];
  const YamlValue key = fields["key_file"];
  probes::TlsSettings tls;
  tls.verify = fields["verify"].boolean().value_or(tls.verify);
  tls.ca_file = read_pem_path(ca, {"CERTIFICATE"}, files);
  tls.cert_file = key ? read_pem_path(cert, {"CERTIFICATE"}, files)
                      : read_pem_path(cert, {"CERTIFICATE", "PRIVATE KEY"}, files);
  tls.key_file = read_pem_path(key, {"PRIVATE KEY"}, files);
  if (!tls.verify) ca.has_no_effect("while verify is false");
  if (key && !cert) key.error("needs cert_file beside it");
  return tls;
}

probes::TlsSettings read_tls_of_url(const YamlValue& value, std::string_view url,
                                    CredentialFiles& files) {
  if (url.starts_with("http:")) {
    value.has_no_effect("unless the url starts with https://");
  } else if (!url.empty() && !value.is_map()) {
    value.has_no_effect("since the url decides whether TLS is used");
  }
  return read_tls(value, files).value_or(probes::TlsSettings());
}

admin::ServerCertificate read_server_certificate(const YamlValue& value, CredentialFiles& files) {
  const size_t errors_before = value.error_count();
  YamlFields fields = value.fields();
  const YamlValue cert = fields.required("cert_file");
  const YamlValue own_key = fields["key_file"];
  const YamlValue& key = own_key ? own_key : cert;
  admin::ServerCertificate certificate{.cert_file = read_pem_path(cert, {"CERTIFICATE"}, files)};
  if (own_key || value.error_count() == errors_before) read_pem_path(key, {"PRIVATE KEY"}, files);
  if (value.error_count() != errors_before) return certificate;
  certificate.chain = files.read(cert).value_or("");
  certificate.key = files.read(key).value_or("");
  return certificate;
}

}  // namespace gslb::config
