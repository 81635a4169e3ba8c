#include "server/admin/routes.h"

#include <algorithm>

#include "base/text.h"
#include "server/admin/page/page.h"

namespace gslb::admin {
namespace {

// clang-format off
constexpr auto kApiRoutes = [] {
  using enum Operation;
  return std::to_array<Route>({
    {"GET", "/", kPage, Right::kOpen, Lane::kAtOnce},
    {"GET", "/healthz", kLiveness, Right::kOpen, Lane::kAtOnce},
    {"GET", "/readyz", kReadiness, Right::kOpen, Lane::kAtOnce},
    {"GET", "/metrics", kMetrics, Right::kRead, Lane::kRead},
    {"GET", "/v1/status", kStatus, Right::kRead, Lane::kRead},
    {"GET", "/v1/explain", kExplain, Right::kRead, Lane::kStudy, {"name", "client", "type", "resolver"}},
    {"GET", "/v1/whatif", kWhatIf, Right::kRead, Lane::kStudy, {"lose"}},
    {"GET", "/v1/history", kHistory, Right::kRead, Lane::kStudy, {"limit", "since", "region"}},
    {"GET", "/v1/countries", kCountries, Right::kRead, Lane::kStudy},
    {"GET", "/v1/token", kToken, Right::kRead, Lane::kRead},
    {"GET", "/v1/drains", kListDrains, Right::kRead, Lane::kRead},
    {"POST", "/v1/drains", kAddDrain, Right::kDrain, Lane::kDrain, {"dry_run"}},
    {"DELETE", "/v1/drains", kLiftDrains, Right::kDrain, Lane::kDrain, {"region", "service", "endpoint", "local", "dry_run"}},
    {"DELETE", "/v1/drains/{id}", kLiftDrain, Right::kDrain, Lane::kDrain, {"local", "dry_run"}},
    {"GET", "/v1/force-ups", kListForceUps, Right::kRead, Lane::kRead},
    {"POST", "/v1/force-ups", kAddForceUp, Right::kDrain, Lane::kDrain},
    {"DELETE", "/v1/force-ups", kLiftForceUps, Right::kDrain, Lane::kDrain, {"region", "service", "endpoint", "local"}},
    {"DELETE", "/v1/force-ups/{id}", kLiftForceUps, Right::kDrain, Lane::kDrain, {"local"}},
    {"POST", "/v1/services/{service}/failback", kFailBack, Right::kDrain, Lane::kDrain, {"local"}},
    {"PUT", "/v1/regions/{region}/load", kPushLoad, Right::kLoad, Lane::kWrite},
    {"PUT", "/v1/checks/{name}", kPushCheck, Right::kChecks, Lane::kWrite},
    {"POST", "/v1/reload", kReload, Right::kReload, Lane::kWrite, {"force"}},
    {"GET", "/v1/services", kListObjects, Right::kRead, Lane::kRead, {"limit", "after", "owner"}},
    {"GET", "/v1/services/{service}", kGetObject, Right::kRead, Lane::kRead},
    {"PUT", "/v1/services/{service}", kPutObject, Right::kServices, Lane::kChange, {"dry_run", "force"}},
    {"DELETE", "/v1/services/{service}", kDeleteObject, Right::kServices, Lane::kChange, {"dry_run", "force"}},
    {"POST", "/v1/services/{service}/weights", kSetWeights, Right::kServices, Lane::kChange, {"dry_run", "force"}},
    {"GET", "/v1/pools", kListObjects, Right::kRead, Lane::kRead, {"limit", "after", "owner"}},
    {"GET", "/v1/pools/{pool}", kGetObject, Right::kRead, Lane::kRead},
    {"PUT", "/v1/pools/{pool}", kPutObject, Right::kServices, Lane::kChange, {"dry_run", "force"}},
    {"DELETE", "/v1/pools/{pool}", kDeleteObject, Right::kServices, Lane::kChange, {"dry_run", "force"}},
    {"POST", "/v1/pools/{pool}/weights", kSetWeights, Right::kServices, Lane::kChange, {"dry_run", "force"}},
    {"GET", "/v1/records", kListObjects, Right::kRead, Lane::kRead, {"limit", "after"}},
    {"GET", "/v1/zones/{zone}/records/{name}/{type}", kGetObject, Right::kRead, Lane::kRead},
    {"PUT", "/v1/zones/{zone}/records/{name}/{type}", kPutObject, Right::kRecords, Lane::kChange, {"dry_run", "force"}},
    {"DELETE", "/v1/zones/{zone}/records/{name}/{type}", kDeleteObject, Right::kRecords, Lane::kChange, {"dry_run", "force"}},
    {"POST", "/v1/changes", kChangeObjects, Right::kServices | Right::kRecords, Lane::kChange, {"dry_run", "force"}},
    {"GET", "/v1/revisions", kListRevisions, Right::kRead, Lane::kStudy, {"limit", "before"}},
    {"GET", "/v1/revisions/{revision}", kGetRevision, Right::kRead, Lane::kStudy},
    {"POST", "/v1/rollback", kRollBack, Right::kRollback, Lane::kChange, {"dry_run", "force"}},
    {"POST", "/v1/latency/samples", kAddSamples, Right::kSamples, Lane::kLatency},
    {"GET", "/v1/latency/report", kLatencyReport, Right::kRead, Lane::kLatency},
    {"GET", "/v1/latency/map", kGetLatencyMap, Right::kRead, Lane::kRead},
    {"PUT", "/v1/latency/map", kOfferLatencyMap, Right::kSamples, Lane::kLatency, {}, Right::kRead},
  });
}();
// clang-format on

// The value of the pattern's variable, if the path fits it.
std::optional<std::string> fit_path(std::string_view pattern, std::string_view path) {
  const std::vector<std::string_view> wanted = split(pattern, '/');
  const std::vector<std::string_view> given = split(path, '/');
  if (wanted.size() != given.size()) return std::nullopt;
  std::string variable;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with('{') && !given[i].empty()) {
      variable.append(variable.empty() ? "" : "/").append(given[i]);
    } else if (wanted[i] != given[i]) {
      return std::nullopt;
    }
  }
  return variable;
}

}  // namespace

std::span<const Route> api_routes() { return kApiRoutes; }

RouteMatch match_route(const Request& request) {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  const std::string path = find_page_asset(request.path) ? "/" : request.path;
  std::vector<std::string> allowed;
  std::vector<std::string_view> paths;
  for (const Route& route : kApiRoutes) {
    paths.push_back(route.path);
    std::optional<std::string> variable = fit_path(route.path, path);
    if (variable && route.method == method) return {&route, std::move(*variable)};
    if (variable) allowed.emplace_back(route.method);
  }
  if (allowed.empty()) {
    return {.refusal =
                error_reply(http_status::kNotFound, "no such route" + did_you_mean(path, paths))};
  }
  Reply refusal =
      error_reply(http_status::kMethodNotAllowed, "this route takes " + join(allowed, " or "));
  refusal.headers.emplace_back("Allow", join(allowed, ", "));
  return {.refusal = std::move(refusal)};
}

Status check_parameters(const Route& route, const Request& request) {
  // Scrapers and caches add parameters of their own.
  if (route.method == "GET" && route.parameters.front().empty()) return {};
  for (const auto& [name, value] : request.query) {
    if (name.empty() || std::ranges::count(route.parameters, name) != 0) continue;
    return failure("unknown parameter \"{}\"{}", name, did_you_mean(name, route.parameters));
  }
  return {};
}

}  // namespace gslb::admin
