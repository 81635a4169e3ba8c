#include <algorithm>

#include "server/sources/config/kubeconfig.h"
#include "server/sources/config/limits.h"
#include "server/sources/config/sections.h"
#include "server/sources/config/service_keys.h"
#include "server/sources/config/values.h"

namespace gslb::config {
namespace {

using kubernetes::Interest;
using kubernetes::Kind;

constexpr size_t kMostClusters = limit::kEndpoints;
constexpr size_t kMostTemplates = 1'000;
constexpr size_t kMostNamespaces = 1'000;
constexpr size_t kMostPatterns = 1'000;
constexpr Duration kLongestRetention = 30 * 24h;

kubernetes::Cluster::Patterns read_claimable_names(const YamlValue& value) {
  kubernetes::Cluster::Patterns patterns;
  for (const YamlValue& item : value.some_items(kMostPatterns)) {
    if (auto pattern = item.parse(model::NamePattern::parse))
      patterns.push_back(*std::move(pattern));
  }
  return patterns;
}

kubernetes::ByKind<Interest> read_watched_kinds(const YamlValue& value) {
  kubernetes::ByKind<Interest> kinds;
  for (const YamlValue& item : value.some_items(limit::kShortList)) {
    const auto kind = item.choice<Kind>({{"services", Kind::kService},
                                         {"ingresses", Kind::kIngress},
                                         {"httproutes", Kind::kRoute}});
    if (kind) kinds[*kind] = Interest::kRequired;
  }
  kinds[Kind::kGateway] = kinds[Kind::kRoute];
  return kinds;
}

kubernetes::Connection read_connection(YamlFields& fields, const Draft& draft) {
  kubernetes::Connection connection;
  const YamlValue file = fields["kubeconfig"];
  const YamlValue context = fields["context"];
  const YamlValue exec = fields["exec"];
  const size_t errors_before = file.error_count();
  connection.kubeconfig = file.file_path().value_or("");
  connection.context = context.text().value_or("");
  connection.allows_exec = exec.boolean().value_or(false);
  if (const YamlValue kinds = fields["kinds"]) connection.kinds = read_watched_kinds(kinds);
  if (!file) {
    context.has_no_effect("without kubeconfig");
    exec.has_no_effect("without kubeconfig");
  } else if (!draft.settings.is_offline && file.error_count() == errors_before) {
    const Result<kubernetes::Access> access = read_kubeconfig(connection);
    if (access) {
      const auto& [host, port] = access->server;
      connection.server = fmt::format("{}:{}{}", host, port, access->path);
    }
    // It is read again for each request, and meanwhile the stored lists serve.
    if (!access && !draft.is_last_good) file.error(access.error().message);
  }
  return connection;
}

kubernetes::Cluster read_cluster(const YamlValue& value, const Draft& draft) {
  YamlFields fields = value.fields();
  kubernetes::Cluster cluster{.region = draft.region_named(fields.required("region")).value_or(0),
                              .connection = read_connection(fields, draft)};
  const YamlValue namespaces = fields["namespaces"];
  for (const YamlEntry& entry : namespaces.entries(kMostNamespaces)) {
    const auto name = entry.key.parse(model::parse_identifier);
    cluster.namespaces[name.value_or("")] = read_claimable_names(entry.value);
  }
  cluster.names =
      read_claimable_names(cluster.namespaces.empty() ? fields.required("names") : fields["names"]);
  return cluster;
}

}  // namespace

void read_kubernetes_section(YamlFields& root, Draft& draft) {
  const YamlValue section = root["kubernetes"];
  if (!section) return;
  const auto settings = std::make_shared<kubernetes::Settings>();
  YamlFields fields = section.fields();
  settings->retain_for =
      fields["retain_for"].duration(0s, kLongestRetention).value_or(settings->retain_for);

  std::vector<model::Endpoint> stand_ins;
  RepeatCheck cluster_names;
  for (const YamlEntry& entry : fields.required("clusters").entries(kMostClusters)) {
    const size_t errors_before = section.error_count();
    kubernetes::Cluster cluster = read_cluster(entry.value, draft);
    cluster.name = entry.key.parse(model::parse_identifier).value_or("");
    if (section.error_count() != errors_before) continue;
    if (!cluster_names.is_new(cluster.name, entry.key)) continue;
    stand_ins.push_back({.name = cluster.name, .region = cluster.region});
    settings->clusters.push_back(std::move(cluster));
  }
  if (section.error_count() > 0) stand_ins.clear();

  RepeatCheck template_names;
  for (const YamlEntry& entry : fields["templates"].entries(kMostTemplates)) {
    const auto name = entry.key.parse(model::parse_identifier);
    model::Service service = read_template_keys(entry.value, stand_ins, draft);
    if (name && template_names.is_new(*name, entry.key)) {
      settings->templates[*name] = std::move(service);
    }
  }
  if (settings->templates.empty()) {
    settings->templates[kubernetes::kDefaultTemplate].pool.edit().geo = draft.geo;
  }
  if (!settings->clusters.empty()) draft.settings.kubernetes = settings;
}

}  // namespace gslb::config
