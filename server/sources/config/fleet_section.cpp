#include "server/sources/config/fleet_section.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "server/sources/config/environment.h"
#include "server/sources/config/limits.h"
#include "server/sources/config/sections.h"
#include "server/sources/config/values.h"
#include "server/steering/health.h"

namespace gslb::config {
namespace {

constexpr uint16_t kEtcdPort = 2379;
constexpr std::string_view kSecureScheme = "https://";

// A URL may hold a password, so these messages do not repeat it.
Result<std::string> parse_etcd_url(std::string_view text) {
  const std::string url = to_lower(text);
  const std::string_view scheme = url.starts_with(kSecureScheme) ? kSecureScheme : "http://";
  if (!url.starts_with(scheme)) return failure("must start with http:// or https://");
  if (url.find(',') != url.npos)
    return failure("must be one URL; write several as [first, second]");
  if (url.find('@') != url.npos) {
    return failure("cannot hold a user or a password; set user and password_file beside etcd");
  }
  std::string_view authority = std::string_view(url).substr(scheme.size());
  if (authority.ends_with('/')) authority.remove_suffix(1);
  const std::optional<probes::Destination> destination = parse_authority(authority);
  if (!destination) {
    return failure("must be a host and a port, as in http://10.0.0.1:2379 or http://[::1]:2379");
  }
  if (destination->port != 0) return fmt::format("{}{}", scheme, authority);
  return fmt::format("{}{}:{}", scheme, authority, kEtcdPort);
}

// With a final slash, so that the fleet under "/dns" does not read the keys of "/dns2".
Result<std::string> parse_key_prefix(std::string_view text) {
  constexpr size_t kLongest = 200;
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || text.size() > kLongest || !std::ranges::all_of(text, is_visible)) {
    return failure("must be 1 to {} ASCII characters without spaces, such as /gslbd/", kLongest);
  }
  return std::string(text) + (text.ends_with('/') ? "" : "/");
}

void read_etcd_login(YamlFields& fields, CredentialFiles& files, fleet::EtcdSettings& etcd) {
  constexpr size_t kLongest = 1024;
  const auto is_one_line = [](std::string_view text) {
    return !text.empty() && text.size() <= kLongest && text == escape_controls(text);
  };
  const YamlValue user = fields["user"];
  const YamlValue file = fields["password_file"];
  if (user && !file) user.error("needs password_file beside it");
  if (file && !user) file.error("needs user beside it");
  if (const auto name = user.text()) {
    etcd.user = *name;
    if (!is_one_line(*name)) user.error("must be the name of a user of etcd");
  }
  if (const auto password = files.read(file)) {
    etcd.password = *password;
    if (!is_one_line(*password)) file.error("the file must hold the password, on one line");
  }
}

fleet::EtcdSettings read_etcd(YamlFields& fields, CredentialFiles& files) {
  fleet::EtcdSettings etcd;
  RepeatCheck repeats;
  for (const YamlValue& item : fields.required("etcd").some_items(limit::kShortList)) {
    const auto url = item.parse(parse_etcd_url);
    if (url && repeats.is_new(*url, item)) etcd.endpoints.push_back(*url);
  }
  etcd.prefix = fields["prefix"].parse(parse_key_prefix).value_or(etcd.prefix);

  read_etcd_login(fields, files, etcd);

  const YamlValue tls = fields["tls"];
  const std::optional<probes::TlsSettings> wanted = read_tls(tls, files);
  etcd.tls = wanted.value_or(etcd.tls);
  const auto is_secure = [](const std::string& url) { return url.starts_with(kSecureScheme); };
  if (wanted && !std::ranges::all_of(etcd.endpoints, is_secure)) {
    tls.error("needs every URL under etcd to start with https://");
  } else if (!tls.is_map()) {
    tls.has_no_effect("since the URLs decide whether TLS is used");
  }
  return etcd;
}

}  // namespace

size_t count_probes(const model::Model& model) {
  std::unordered_set<probes::CheckId> checks;
  for (const model::Pool& pool : model.pools) {
    for (const steering::Member& member : steering::list_members(pool)) {
      checks.insert(probes::identify(steering::check_of(pool, member)));
    }
  }
  return checks.size();
}

Status check_probe_count(size_t count) {
  if (count <= limit::kVotedAddresses) return {};
  return failure("a node can vote on at most {} probed addresses, and this one has {}",
                 limit::kVotedAddresses, count);
}

void read_fleet_section(YamlFields& root, Draft& draft) {
  const YamlValue value = root["fleet"];
  if (!value) return;
  YamlFields fields = value.fields();
  fleet::Settings& fleet = draft.settings.fleet.emplace();
  fleet.node =
      parse_expanded(fields.required("node"), draft.settings.is_offline, model::parse_identifier)
          .value_or("");
  fleet.etcd = read_etcd(fields, draft.credentials);
  double& down_share = draft.globals.down_share;
  down_share = fields["down_share"].number(0, 1).value_or(down_share);
  draft.fleet_value = value;
}

void check_fleet(const Draft& draft) {
  if (!draft.fleet_value) return;
  const Status fits = check_probe_count(count_probes(*draft.settings.model));
  if (!fits) draft.fleet_value->error(fits.error().message);
}

}  // namespace gslb::config
