#include "server/sources/api/model_keys.h"

#include <nlohmann/json.hpp>

namespace gslb::api {
namespace {

using nlohmann::json;

constexpr const char* kWithheld = "(withheld)";

// Sets the keys whose values are not the usual ones.
class KeyWriter {
 public:
  template <typename T, typename Write>
  void unless(const T& usual, const char* key, const T& value, const Write& write) {
    if (value != usual) keys[key] = write(value);
  }

  template <typename T>
  void unless(const T& usual, const char* key, const T& value) {
    if (value != usual) keys[key] = value;
  }

  void text(const char* key, const std::string& value) { unless({}, key, value); }

  json keys = json::object();
};

constexpr auto kAsWord = [](auto value) { return to_string(value); };

std::string as_percent(double share) { return fmt::format("{:g}%", share * 100); }

json address_texts(const std::vector<IpAddress>& addresses) {
  json texts = json::array();
  for (const IpAddress& address : addresses) texts.push_back(address.to_string());
  return texts;
}

void add_quorum(model::Quorum quorum, json& keys) {
  if (quorum == model::Quorum()) return;
  keys[quorum.by_weight ? "min_healthy_weight" : "min_healthy"] =
      quorum.share > 0 ? json(as_percent(quorum.share)) : json(quorum.count);
}

json tls_keys(const probes::TlsSettings& tls) {
  KeyWriter out;
  out.unless(true, "verify", tls.verify);
  out.text("ca_file", tls.ca_file);
  out.text("cert_file", tls.cert_file);
  out.text("key_file", tls.key_file);
  return out.keys.empty() ? json(true) : out.keys;
}

void add_timing(const probes::ProbeTiming& timing, bool is_push, KeyWriter& out) {
  // Each default gives way to the other keys, so they are written all or not at all.
  if (timing == probes::ProbeTiming() && !is_push) return;
  out.keys.update({{"interval", format_duration(timing.interval)},
                   {"recheck", format_duration(timing.recheck)},
                   {"fall", timing.fall},
                   {"rise", timing.rise},
                   {"cooldown", format_duration(timing.cooldown)},
                   {"max_cooldown", format_duration(timing.max_cooldown)}});
  if (!is_push) out.keys["timeout"] = format_duration(timing.timeout);
}

json probe_keys(const probes::ProbeSettings& probe) {
  using probes::ProbeType;
  const probes::ProbeRequest& request = probe.request;
  const probes::ProbeRequest usual;
  KeyWriter out;
  out.keys["type"] = std::array{"http", "https", "tcp", "grpc", "icmp", "push"}.at(
      static_cast<size_t>(request.type));
  const bool is_push = request.type == ProbeType::kPush;
  if (!is_push && request.type != ProbeType::kIcmp) out.keys["port"] = request.port;
  out.text("host", request.host);
  out.unless(usual.method, "method", request.method);
  out.unless(usual.path, "path", request.path);
  for (const probes::HttpHeader& header : request.headers) out.keys["headers"][header.name] = "";
  out.unless(usual.expect_status, "expect_status", request.expect_status, [](const auto& ranges) {
    json texts = json::array();
    for (const auto& [first, last] : ranges) {
      texts.push_back(first == last ? json(first) : json(fmt::format("{}-{}", first, last)));
    }
    return texts;
  });
  out.text("expect_body", request.expect_body);
  out.text("grpc_service", request.grpc_service);
  if (request.tls && (request.type == ProbeType::kGrpc || *request.tls != probes::TlsSettings())) {
    out.keys["tls"] = tls_keys(*request.tls);
  }
  out.text("name", request.name);
  out.unless(usual.expires, "expires", request.expires, format_duration);
  add_timing(probe.timing, is_push, out);
  return std::move(out.keys);
}

json probe_list(const model::Probes& probes) {
  json list = json::array();
  for (const probes::ProbeSettings& probe : probes) list.push_back(probe_keys(probe));
  return list;
}

json endpoint_keys(const model::Endpoint& endpoint, const std::vector<model::Region>& regions) {
  const model::EndpointOptions& options = *endpoint.options;
  const model::EndpointOptions usual;
  const std::string region =
      endpoint.region == model::Endpoint::kNoRegion ? "" : regions[endpoint.region].name;
  KeyWriter out;
  out.text("region", region);
  out.unless(options.pool.empty() ? region : options.pool, "name", endpoint.name);
  out.unless({}, "addresses", endpoint.addresses, address_texts);
  out.text("cname", endpoint.cname);
  out.text("pool", options.pool);
  out.text("alias", options.alias);
  out.unless(usual.families, "families", options.families, [](std::array<bool, 2> families) {
    return families[0] ? json::array({"ipv4", "ipv6"}) : json::array({"ipv6"});
  });
  out.unless(model::Endpoint().weight, "weight", endpoint.weight);
  out.unless(usual.max_share, "max_share", options.max_share, as_percent);
  add_quorum(options.min_healthy, out.keys);
  if (options.probes) out.keys["probe"] = probe_list(*options.probes);
  if (const probes::Destination* at = endpoint.probe_address.get()) {
    const bool is_ipv6 = at->host.find(':') != std::string::npos;
    out.keys["probe_address"] =
        at->port == 0 ? at->host
                      : fmt::format("{}:{}", is_ipv6 ? "[" + at->host + "]" : at->host, at->port);
  }
  return std::move(out.keys);
}

json rule_keys(const model::GeoRule& rule, const std::vector<model::Region>& regions) {
  json names = json::array();
  for (const geo::RegionId region : rule.regions) names.push_back(regions[region].name);
  return rule.strict ? json{{"regions", names}, {"strict", true}} : names;
}

// Only the kinds of rule in which it departs from the global ones.
json geo_keys(const model::GeoRules& geo, const Surroundings& surroundings) {
  const auto digest = [](const auto& rules) { return rules ? rules->digest : 0; };
  json keys = json::object();
  const auto add = [&](const char* kind, const auto& own, const auto& global) {
    if (digest(own) == digest(global)) return;
    json& written = keys[kind] = json::object();
    if (!own) return;
    for (const auto& [key, rule] : own->by_key) {
      written[model::rule_key_text(key)] = rule_keys(rule, surroundings.regions);
    }
  };
  const model::GeoRules& global = surroundings.global_rules;
  add("networks", geo.networks, global.networks);
  add("asns", geo.rare->asns, global.rare->asns);
  add("subdivisions", geo.rare->subdivisions, global.rare->subdivisions);
  add("countries", geo.countries, global.countries);
  add("continents", geo.continents, global.continents);
  if (const auto& own = geo.rare->everyone_else;
      digest(own) != digest(global.rare->everyone_else)) {
    keys["default"] =
        own ? rule_keys(own->by_key.begin()->second, surroundings.regions) : json::array();
  }
  return keys;
}

// Wherever the configuration takes a list, it takes one item alone.
template <typename Visit>
void for_each_map_at(json& keys, const char* key, const Visit& visit) {
  const auto found = keys.find(key);
  if (found == keys.end()) return;
  if (found->is_object()) return visit(*found);
  for (json& item : *found) {
    if (item.is_object()) visit(item);
  }
}

void withhold_from_probe(json& probe) {
  for_each_map_at(probe, "headers", [](json& headers) {
    for (json& value : headers) value = kWithheld;
  });
  const auto path = probe.find("path");
  if (path == probe.end() || !path->is_string()) return;
  auto& text = path->get_ref<std::string&>();
  if (const size_t query = text.find('?'); query != std::string::npos) {
    text.replace(query + 1, std::string::npos, kWithheld);
  }
}

}  // namespace

json keys_of(const model::Pool& pool, const Surroundings& surroundings) {
  const model::Pool usual;
  KeyWriter out;
  out.keys["policy"] = to_string(pool.policy);
  out.unless(usual.priority, "priority", pool.priority, kAsWord);
  if (pool.all_down == model::AllDown::kServfail) out.keys["all_down"] = "servfail";
  if (!pool.fallback.empty()) out.keys["all_down"]["addresses"] = address_texts(pool.fallback);
  add_quorum(pool.min_healthy, out.keys);
  out.unless(usual.split, "split", pool.split, kAsWord);
  out.unless(usual.answers, "answers", pool.answers, [](uint16_t count) {
    return count == model::kAllAnswers ? json("all") : json(count);
  });
  out.unless(usual.exclusive, "exclusive", pool.exclusive);
  out.unless(usual.failback, "failback", pool.failback, [](Duration wait) {
    return wait == model::kManualFailback ? "manual" : format_duration(wait);
  });
  if (!pool.probes.empty()) {
    out.keys["probe"] =
        pool.probes.size() == 1 ? probe_keys(pool.probes[0]) : probe_list(pool.probes);
  }
  if (json geo = geo_keys(pool.geo, surroundings); !geo.empty()) out.keys["geo"] = std::move(geo);
  for (const model::Endpoint& endpoint : pool.as_declared()) {
    out.keys["endpoints"].push_back(endpoint_keys(endpoint, surroundings.regions));
  }
  withhold_secrets(out.keys);
  return std::move(out.keys);
}

json keys_of(const model::Service& service, const Surroundings& surroundings) {
  KeyWriter out;
  if (service.pool_name.empty()) out.keys = keys_of(*service.pool, surroundings);
  out.text("pool", service.pool_name);
  out.keys["ttl"] = format_duration(service.ttl);
  out.unless(service.ttl, "min_ttl", service.min_ttl, format_duration);
  out.unless(false, "address_hints", service.address_hints);
  return std::move(out.keys);
}

void withhold_secrets(json& keys) {
  for_each_map_at(keys, "probe", withhold_from_probe);
  for_each_map_at(keys, "endpoints",
                  [](json& endpoint) { for_each_map_at(endpoint, "probe", withhold_from_probe); });
}

bool has_withheld_secret(const probes::ProbeSettings& probe) {
  const auto is_withheld = [](const auto& header) { return header.value == kWithheld; };
  return probe.request.path.ends_with(std::string("?") + kWithheld) ||
         std::ranges::any_of(probe.request.headers, is_withheld);
}

}  // namespace gslb::api
