#include <sodium.h>

#include <algorithm>

#include "server/net/bpf/shared.h"
#include "server/query/protocol.h"
#include "server/sources/config/environment.h"
#include "server/sources/config/limits.h"
#include "server/sources/config/sections.h"
#include "server/sources/config/values.h"

namespace gslb::config {
namespace {

static_assert(limit::kCookieSecrets <= net::bpf::kMaxSecrets, "the flood filter tries each one");

std::vector<SocketAddress> read_listen(const YamlValue& value, bool is_offline) {
  std::vector<SocketAddress> listen;
  RepeatCheck repeats;
  for (const YamlValue& item : value.some_items(limit::kListeners)) {
    const auto address = parse_expanded(item, is_offline, [](std::string_view text) {
      return SocketAddress::parse(text, query::kDnsPort);
    });
    if (address && repeats.is_new(address->to_string(), item)) listen.push_back(*address);
  }
  return listen;
}

bool overlap(const SocketAddress& a, const SocketAddress& b) {
  return a.port == b.port && a.ip.family() == b.ip.family() &&
         (a.ip == b.ip || a.ip.is_unspecified() || b.ip.is_unspecified());
}

void read_proxy_protocol(const YamlValue& value, Settings& settings) {
  YamlFields fields = value.fields();
  const YamlValue listen = fields.required("listen");
  settings.net.proxy_listen = read_listen(listen, settings.is_offline);
  settings.defences.proxies =
      read_source_networks(fields.required("from").some_items(limit::kExemptNetworks));

  const std::vector<SocketAddress>& plain = settings.net.listen;
  for (const SocketAddress& address : settings.net.proxy_listen) {
    const auto is_in_the_way = [&](const SocketAddress& other) { return overlap(address, other); };
    if (plain.empty() ? address.port == query::kDnsPort
                      : std::ranges::any_of(plain, is_in_the_way)) {
      listen.error(fmt::format("{} is taken by `listen`{}; give it an address or a port of its own",
                               address.to_string(),
                               plain.empty() ? ", which is port 53 of every address" : ""));
    }
  }
}

Result<std::string> parse_nsid(std::string_view text) {
  if (!text.empty() && text.size() <= query::Catalog::kMaxNsidSize) return std::string(text);
  return failure("must be 1 to {} bytes long", query::Catalog::kMaxNsidSize);
}

// Release 0.1.0 took any text, so a variable that is lacking is no error here.
std::string read_nsid(const YamlValue& value, bool is_offline) {
  const auto expand_and_parse = [&](std::string_view written) {
    const Result<std::string> text = expand_variables(written);
    if (text) return parse_nsid(*text);
    if (!is_offline) value.warning(text.error().message + "; this is served as it is written");
    return parse_nsid(written);
  };
  return value.parse(expand_and_parse).value_or("");
}

std::optional<query::CookieSecret> parse_cookie_secret(std::string_view hex) {
  query::CookieSecret secret{};
  if (hex.size() != 2 * secret.size()) return std::nullopt;
  const int status = sodium_hex2bin(secret.data(), secret.size(), hex.data(), hex.size(), nullptr,
                                    nullptr, nullptr);
  return status == 0 ? std::optional(secret) : std::nullopt;
}

std::vector<query::CookieSecret> read_cookie_secrets(const YamlValue& value,
                                                     CredentialFiles& files) {
  std::vector<query::CookieSecret> secrets;
  YamlFields fields = value.fields();
  for (const YamlValue& item : fields["secret_files"].some_items(limit::kCookieSecrets)) {
    const auto written = item.text();
    if (!written) continue;
    if (parse_cookie_secret(*written)) {
      item.error("this looks like the secret itself; put it in a file, and name the file here");
    } else if (const auto content = files.read(item)) {
      const auto secret = parse_cookie_secret(*content);
      if (!secret) item.error("the file must hold 32 hex digits, as `openssl rand -hex 16` prints");
      secrets.push_back(secret.value_or(query::CookieSecret()));
    }
  }
  return secrets;
}

}  // namespace

void read_server_section(YamlFields& root, Draft& draft) {
  Settings& settings = draft.settings;
  settings.net.listen = read_listen(root["listen"], settings.is_offline);
  if (const YamlValue value = root["proxy_protocol"]) read_proxy_protocol(value, settings);
  settings.net.workers =
      root["workers"].integer(1, net::kMaxWorkers).value_or(settings.net.workers);
  settings.nsid = read_nsid(root["nsid"], settings.is_offline);
  settings.cookie_secrets = read_cookie_secrets(root["cookies"], draft.credentials);
}

}  // namespace gslb::config
