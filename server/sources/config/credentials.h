#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "probes/settings.h"
#include "server/sources/config/settings.h"
#include "server/sources/config/source_files.h"
#include "server/sources/config/yaml_reader.h"

// Headers, certificates and secrets. No message here repeats anything that may be a secret.
namespace gslb::config {

// Reads each file once, however many services name it.
class CredentialFiles {
 public:
  explicit CredentialFiles(Credentials credentials) : credentials_(credentials) {}

  // The file that `value` names, without surrounding space. Nothing if it is skipped, or after an
  // error.
  std::optional<std::string_view> read(const YamlValue& value);

  // Until end_file(), these stand in for files that are empty or cannot be read.
  void begin_file(SecretTexts earlier);
  // Those that have been read since, but for the empty.
  SecretTexts end_file();

 private:
  using Text = std::shared_ptr<const std::string>;

  const Result<Text>& read_once(const std::string& path);

  Credentials credentials_;
  std::map<std::string, Result<Text>> contents_;
  SecretTexts earlier_;
  SecretTexts used_;
};

// As in the name of a method or a header (RFC 9110 §5.6.2).
bool is_http_token(std::string_view text);

std::vector<probes::HttpHeader> read_headers(const YamlValue& value, CredentialFiles& files);

// Nothing when `value` is absent or false; the defaults when it is true.
std::optional<probes::TlsSettings> read_tls(const YamlValue& value, CredentialFiles& files);
// For where the `url` decides whether TLS is used. It is empty if it is not known.
probes::TlsSettings read_tls_of_url(const YamlValue& value, std::string_view url,
                                    CredentialFiles& files);

admin::ServerCertificate read_server_certificate(const YamlValue& value, CredentialFiles& files);

}  // namespace gslb::config
