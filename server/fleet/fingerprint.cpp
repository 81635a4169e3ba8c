#include "server/fleet/fingerprint.h"

#include <bit>
#include <filesystem>
#include <type_traits>

#include "base/hash.h"
#include "geo/databases.h"
#include "server/model/zone_alias_region.h"
#include "server/query/catalog.h"
#include "server/sources/kubernetes/settings.h"
#include "zones/serial_edit.h"
#include "zones/wire/rdata.h"

namespace gslb::fleet {
namespace {

// Of values in order. Where order means nothing, digests are summed.
struct Digest {
  template <typename... Values>
  explicit Digest(const Values&... values) {
    add(values...);
  }

  template <typename... Values>
  void add(const Values&... values) {
    ((bits = mix(bits + 1) ^ word(values)), ...);
  }

  static uint64_t word(std::string_view text) { return stable_hash(text); }
  static uint64_t word(Duration time) { return mix(time.count()); }
  static uint64_t word(const Digest& other) { return mix(other.bits); }
  static uint64_t word(zones::Bytes bytes) {
    return stable_hash({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  template <typename Number>
  requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
  static uint64_t word(Number number) {
    if constexpr (std::is_floating_point_v<Number>) return mix(std::bit_cast<uint64_t>(number));
    return mix(static_cast<uint64_t>(number));
  }

  uint64_t bits = 0;
};

uint64_t sum_of(const std::vector<IpAddress>& addresses) {
  uint64_t sum = 0;
  for (const IpAddress& address : addresses) sum += Digest(address.bytes()).bits;
  return sum;
}

Digest digest_of(const model::Region& region) {
  Digest digest(region.name, region.location.latitude, region.location.longitude, region.capacity);
  // What 0.1.0 lacks counts only where it is set, so that the two agree.
  if (region.bias_km != 0 || region.only_by_rule || !region.has_location) {
    digest.add(region.bias_km, region.only_by_rule, region.has_location);
  }
  if (!region.load) return digest;
  digest.add(region.load->interval, region.load->target);
  for (const auto& [field, limit, rate] : region.load->signals) digest.add(field, limit, rate);
  if (const auto& rule = region.load->ejection) {
    digest.add(rule->errors, rule->requests, rule->threshold, rule->min_requests, rule->consecutive,
               rule->duration, rule->max_duration);
  }
  return digest;
}

// What release 0.1.0 could not express. A pool that has none of it gives zero, and so keeps the
// digest that it has there.
uint64_t later_settings_of(const model::Pool& pool) {
  const auto digest_of_quorum = [](const model::Quorum& quorum) {
    return Digest(quorum.count, quorum.by_weight, quorum.share);
  };
  const auto own_digest = [&](const model::Pool& one) {
    return Digest(digest_of_quorum(one.min_healthy), one.split, one.answers, one.exclusive,
                  one.failback)
        .bits;
  };
  static const uint64_t plain = own_digest(model::Pool());
  uint64_t sum = own_digest(pool) - plain;
  for (size_t position = 0; position < pool.as_declared().size(); ++position) {
    const model::Endpoint& endpoint = pool.as_declared()[position];
    const model::EndpointOptions& options = *endpoint.options;
    if (options.min_healthy != model::Quorum() || options.max_share < 1) {
      // The name of a pool with a cap takes part in the subnet's hash.
      sum += Digest(position, pool.name, digest_of_quorum(options.min_healthy), options.max_share)
                 .bits;
    }
    if (const model::Pool* inner = pool.nested_at(position)) {
      sum += Digest(position, pool.name, inner->name, inner->policy, endpoint.weight,
                    later_settings_of(*inner))
                 .bits;
    }
  }
  return sum;
}

Digest with_endpoints(Digest digest, const model::Pool& pool, const model::Model& model) {
  for (const model::Endpoint& endpoint : pool.endpoints) {
    digest.add(model.regions[endpoint.region].name, endpoint.name,
               endpoint.options->alias.empty() ? sum_of(endpoint.addresses) : 0, endpoint.cname,
               endpoint.weight);
  }
  return digest;
}

Digest digest_of(const model::Service& service, const model::Model& model) {
  Digest digest(service.name, service.ttl, service.min_ttl, service.pool->policy,
                service.pool->priority, service.pool->all_down, sum_of(service.pool->fallback),
                service.address_hints);
  digest = with_endpoints(digest, *service.pool, model);
  // As declared, since each node has lookups of its own.
  service.pool->for_each_level([&](const model::Pool& pool) {
    for (const model::Endpoint& endpoint : pool.declared) {
      const model::EndpointOptions& options = *endpoint.options;
      if (options.alias.empty()) continue;
      digest.add(options.alias, options.families[0], options.families[1],
                 sum_of(endpoint.addresses));
    }
  });
  if (const uint64_t later = later_settings_of(*service.pool); later != 0) digest.add(later);
  service.pool->for_each_level([&](const model::Pool& level) {
    for (const model::Endpoint& branch : level.as_declared()) {
      if (branch.options->pool.empty() || branch.region == model::Endpoint::kNoRegion) continue;
      digest.add(branch.name, model.regions[branch.region].name);
    }
  });
  return digest;
}

Digest digest_of(const probes::ProbeSettings& probe, std::string_view service) {
  const auto& [request, timing] = probe;
  // Every release must give the same digest, and 0.1.0 gives a tcp probe its service's name.
  if (service.starts_with("*.")) service.remove_prefix(2);
  const std::string_view host =
      request.type == probes::ProbeType::kTcp ? service : std::string_view(request.host);
  Digest digest(request.type, request.port, host, request.method, request.path, request.expect_body,
                request.grpc_service, timing.interval, timing.recheck, timing.timeout, timing.fall,
                timing.rise, timing.cooldown, timing.max_cooldown);
  for (const auto& [first, last] : request.expect_status) digest.add(first, last);
  if (request.type == probes::ProbeType::kPush) digest.add(request.name, request.expires);
  return digest;
}

// In order, since votes are matched by a probe's position.
uint64_t probes_of(const model::Service& service) {
  const auto add_all = [&](Digest digest, const model::Probes& all) {
    for (const probes::ProbeSettings& probe : all) digest.add(digest_of(probe, service.name));
    return digest.bits;
  };
  const model::Pool& pool = *service.pool;
  uint64_t sum = pool.probes.empty() ? 0 : add_all(Digest(service.name), pool.probes);
  for (size_t position = 0; position < pool.endpoints.size(); ++position) {
    if (const auto& own = pool.endpoints[position].options->probes) {
      sum += add_all(Digest(service.name, position), *own);
    }
  }
  return sum;
}

// Most services share their rules, which can be many.
class RuleDigests {
 public:
  explicit RuleDigests(const model::Model& model) : model_(model) {}

  template <typename Key>
  Digest of(const model::RulesBy<Key>& rules) {
    const auto [known, is_new] = known_.try_emplace(rules.get());
    if (!rules || !is_new) return known->second;
    for (const auto& [key, rule] : rules->by_key) {
      known->second.add(model::rule_key_text(key), rule.strict);
      for (const geo::RegionId region : rule.regions)
        known->second.add(model_.regions[region].name);
    }
    return known->second;
  }

 private:
  const model::Model& model_;
  std::map<const void*, Digest> known_;
};

// Each node watches clusters for itself, so for a moment those differ with nothing amiss.
bool is_of_the_files(std::string_view source, const WrittenParts& left_out) {
  return source != kubernetes::kSource && (left_out.source.empty() || source != left_out.source);
}

bool files_need_geography(const model::Model& model, const WrittenParts& left_out) {
  bool is_needed = false;
  for (const model::Service& service : model.services) {
    if (!is_of_the_files(service.source, left_out)) continue;
    service.pool->for_each_level(
        [&](const model::Pool& level) { is_needed = is_needed || level.needs_geography(); });
  }
  return is_needed;
}

void add_model(const model::Model& model, const WrittenParts& left_out,
               std::map<std::string, uint64_t>& sums) {
  sums["down_share"] = Digest(model.down_share).bits;
  sums["ejection"] = Digest(model.max_ejected_share).bits;
  for (const model::Region& region : model::declared_regions(model.regions))
    sums["regions"] += digest_of(region).bits;

  // The API's services may be the only users of a pool of the files.
  for (const model::Pool& pool : model.pools) {
    if (!pool.is_shared || !is_of_the_files(pool.source, left_out)) continue;
    sums["services"] += with_endpoints(Digest(pool.name), pool, model).bits;
  }

  RuleDigests rules(model);
  for (const model::Service& service : model.services) {
    if (!is_of_the_files(service.source, left_out)) continue;
    sums["services"] += digest_of(service, model).bits;
    sums["probes"] += probes_of(service);
    service.pool->for_each_level([&](const model::Pool& level) {
      const auto add_rules = [&](const auto&... tables) {
        if (!(static_cast<bool>(tables) || ...)) return;
        Digest digest(service.name, rules.of(tables)...);
        if (&level != &*service.pool) digest.add(level.name);
        sums["geo_rules"] += digest.bits;
      };
      const auto& [rare, networks, countries, continents] = level.geo;
      add_rules(networks, countries, continents);
      add_rules(rare->asns, rare->subdivisions, rare->everyone_else);
    });
  }
}

}  // namespace

Fingerprint fingerprint_of(const query::Catalog& catalog, const WrittenParts& left_out) {
  std::map<std::string, uint64_t> sums{
      {"regions", 0}, {"services", 0}, {"probes", 0}, {"geo_rules", 0}};
  add_model(*catalog.model, left_out, sums);

  uint64_t& zones = sums["zones"];
  for (const auto& zone : catalog.zones.all()) {
    // Each node transfers for itself, so for a moment their copies differ with nothing amiss.
    if (zone->is_secondary()) {
      zones += Digest(zone->origin().wire()).bits;
      continue;
    }
    const uint32_t raise = left_out.serial_raise ? left_out.serial_raise(zone->origin()) : 0;
    const zones::RRsetEdit filed = zones::soa_with_serial(
        *zone, zones::soa_numbers(zone->negative_soa().rdatas.front()).serial - raise);
    zone->for_each_record([&](zones::Record record) {
      if (record.type == zones::RecordType::kSoa) record.rdata = filed.rdatas.front();
      if (left_out.has_records && left_out.has_records(record.owner, record.type)) return;
      zones += Digest(record.owner.wire(), record.type, record.ttl, record.rdata).bits;
    });
  }
  // Their sizes tell one edition from another, without reading them.
  Digest databases;
  for (const std::string& path : catalog.atlas->spec().databases) {
    // For the sake of other sources it is loaded at any time, and with nothing amiss.
    if (path == geo::bundled_database_path() && !files_need_geography(*catalog.model, left_out)) {
      continue;
    }
    std::error_code gone;
    databases.add(std::filesystem::file_size(path, gone));
  }
  if (!catalog.model->uses_registered_country) databases.add("no registered country");
  sums["geo_databases"] = databases.bits;

  Fingerprint fingerprint;
  for (const auto& [part, sum] : sums) fingerprint[part] = fmt::format("{:016x}", sum);
  return fingerprint;
}

std::vector<std::string> differences(const Fingerprint& ours, const Fingerprint& theirs) {
  std::vector<std::string> parts;
  for (const auto& [part, digest] : ours) {
    const auto other = theirs.find(part);
    if (other != theirs.end() && other->second != digest) parts.push_back(part);
  }
  return parts;
}

}  // namespace gslb::fleet
