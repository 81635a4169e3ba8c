#include "server/sources/config/zone_aliases.h"

#include <algorithm>
#include <map>
#include <set>

#include "server/model/difference.h"
#include "server/model/limits.h"
#include "server/model/names.h"
#include "server/model/zone_alias_region.h"
#include "server/sources/config/discovered.h"
#include "server/sources/config/zone_reading.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::config {
namespace {

// A zone's $TTL is for records that seldom change, and a load balancer's addresses often do.
constexpr uint32_t kLongestInheritedTtl = 60;

// Where another region is, so that it divides no clients. Its place is never used.
void add_zone_alias_region(model::Globals& globals) {
  std::vector<model::Region>& regions = globals.regions;
  if (std::ranges::count(regions, model::kZoneAliasRegion, &model::Region::name) > 0) return;
  model::Region region{.name = model::kZoneAliasRegion, .has_location = false};
  const auto twin = std::ranges::find_if(
      regions, [](const model::Region& one) { return one.has_location && !one.only_by_rule; });
  if (twin != regions.end()) {
    region.location = twin->location;
    region.bias_km = twin->bias_km;
    region.has_location = true;
  }
  regions.push_back(std::move(region));
}

std::vector<const model::Service*> zone_services_of(const model::Model& model) {
  std::vector<const model::Service*> found;
  if (!model.find_region(model::kZoneAliasRegion)) return found;
  for (const model::Service& service : model.services) {
    if (service.source == kZoneFileSource) found.push_back(&service);
  }
  return found;
}

Result<model::Service> service_for(const zones::AliasLine& line, geo::RegionId region) {
  const Result<std::string> name = model::parse_service_name(line.owner);
  if (!name) return name.error();
  const Result<std::string> host = model::parse_host_name(line.target);
  if (!host) return host.error();
  const std::chrono::seconds ttl(
      line.ttl.value_or(std::min(line.inherited_ttl, kLongestInheritedTtl)));
  if (ttl > limit::kTtl) return failure("its TTL can be at most {}", format_duration(limit::kTtl));

  model::EndpointOptions options{.alias = *host};
  if (!line.families.empty()) options.families = {};
  for (const Family family : line.families) options.families[static_cast<size_t>(family)] = true;
  model::Pool pool{.name = *name, .policy = model::Policy::kFailover};
  pool.endpoints.push_back({.name = "alias", .region = region, .options = std::move(options)});
  return model::Service{.name = *name, .ttl = ttl, .min_ttl = ttl, .pool = std::move(pool)};
}

// Turns the lines of all the zones into a change of the model.
class ZoneAliasReader {
 public:
  ZoneAliasReader(Settings& settings, Diagnostics& diagnostics)
      : settings_(settings), diagnostics_(diagnostics), difference_(*before_, kZoneFileSource) {
    model::Globals globals = *before_;
    add_zone_alias_region(globals);
    region_ = before_->find_region(model::kZoneAliasRegion).value_or(before_->regions.size());
    difference_.declare(std::move(globals));
    for (const ZoneSettings& zone : settings.zones) zone_names_.insert(zone.name);
  }

  void read(const zones::AliasLine& line, std::string_view zone) {
    const Origin origin{line.where, "ALIAS"};
    Result<model::Service> service = service_for(line, region_);
    const Status placed = service ? check_place(service->name, zone) : service.error();
    if (!placed) return origin.error(diagnostics_, placed.error().message);
    origins_.emplace(service->name, origin);
    difference_.declare(*std::move(service));
  }

  void finish() && {
    model::ChangeSet changes = std::move(difference_).finish();
    if (!changes.empty()) {
      const auto cleared = displace_discovered(before_, changes);
      auto model = cleared->apply(std::move(changes));
      if (!model) return diagnostics_.error({settings_.path}, model.error().message);
      settings_.model = *std::move(model);
    }
    settings_.service_origins.resize(settings_.model->services.id_limit());
    for (auto& [name, origin] : origins_) {
      settings_.service_origins[settings_.model->find_service(name)->id] = std::move(origin);
    }
  }

 private:
  [[nodiscard]] Status check_place(const std::string& name, std::string_view zone) const {
    for (std::string_view above = name; above.size() > zone.size();) {
      if (zone_names_.contains(above)) {
        return failure("{} is in the zone {}; move the line to its file", name, above);
      }
      above = above.substr(std::min(above.find('.'), above.size() - 1) + 1);
    }
    if (const auto first = origins_.find(name); first != origins_.end()) {
      return failure("{} already has one, at {}:{}; for several hosts, define it under `services`",
                     name, first->second.where.file, first->second.where.line);
    }
    const model::Service* rival = before_->find_service(name);
    if (rival == nullptr || rival->source == kZoneFileSource ||
        rival->source == kubernetes::kSource) {
      return {};
    }
    return failure("{} is also a service of {}; remove one of them", name, rival->source);
  }

  Settings& settings_;
  Diagnostics& diagnostics_;
  const std::shared_ptr<const model::Model> before_ = settings_.model;
  model::Difference difference_;
  geo::RegionId region_ = 0;
  std::set<std::string_view> zone_names_;
  std::map<std::string, Origin> origins_;
};

}  // namespace

void keep_zone_alias_region(const model::Model& previous, model::Globals& globals) {
  if (!zone_services_of(previous).empty()) add_zone_alias_region(globals);
}

std::shared_ptr<const model::Model> make_way_in(std::shared_ptr<const model::Model> model,
                                                const model::ChangeSet& changes) {
  const std::vector<const model::Service*> ours = zone_services_of(*model);
  if (ours.empty()) return model;
  const bool regions_move =
      changes.globals && !model::keeps_region_ids(model->regions, changes.globals->regions);
  std::set<std::string_view> taken;
  for (const model::Service& service : changes.services) taken.insert(service.name);

  model::ChangeSet removals{.source = kZoneFileSource};
  for (const model::Service* service : ours) {
    if (regions_move || taken.contains(service->name)) {
      removals.removed_services.push_back(service->name);
    }
  }
  return removals.empty() ? model : *model->apply(std::move(removals));
}

void declare_zone_aliases(Settings& settings, const ZoneReadings& readings,
                          Diagnostics& diagnostics) {
  const auto has_lines = [](const auto& reading) { return reading && !reading->aliases().empty(); };
  if (std::ranges::none_of(readings, has_lines) && zone_services_of(*settings.model).empty())
    return;

  ZoneAliasReader reader(settings, diagnostics);
  for (size_t id = 0; id < readings.size(); ++id) {
    if (!readings[id]) continue;
    for (const zones::AliasLine& line : readings[id]->aliases()) {
      reader.read(line, settings.zones[id].name);
    }
  }
  std::move(reader).finish();
}

}  // namespace gslb::config
