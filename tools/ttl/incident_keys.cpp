#include "tools/ttl/incident_keys.h"

#include <algorithm>

#include "tools/ttl/client_mix.h"
#include "tools/ttl/names.h"

namespace gslb::ttl {
namespace {

class IncidentReader {
 public:
  IncidentReader(config::YamlFields& fields, const Scenario& scenario)
      : fields_(fields), scenario_(scenario) {}

  Incident read() && {
    using enum Incident::Kind;
    incident_.at = fields_.required("at").duration(0s, scenario_.duration).value_or(0s);
    kind_ = fields_.required("do").choice<Incident::Kind>({{"refuse", kRefuse},
                                                           {"hang", kHang},
                                                           {"pause", kPause},
                                                           {"flap", kFlap},
                                                           {"recover", kRecover},
                                                           {"drain", kDrain},
                                                           {"flash_crowd", kCrowd},
                                                           {"feed_loss", kFeedLoss}});
    incident_.kind = kind_.value_or(kRefuse);
    read_place();
    incident_.lasts = key("for", kind_ != kRecover).duration(1ms, kLongestTime);
    incident_.period = key("period", kind_ == kFlap)
                           .duration(2 * scenario_.step, kLongestTime)
                           .value_or(incident_.period);
    incident_.warm_up = wait("warm_up", kind_ == kRecover && !incident_.service);
    incident_.percent = key("percent", kind_ == kDrain).number(1, 100).value_or(100);
    incident_.ramp = wait("ramp", kind_ == kDrain);
    incident_.notice = wait("notice", kind_ == kDrain);
    incident_.factor = needed("factor", kind_ == kCrowd).number(0.01, 100).value_or(1);
    incident_.population = key("population", kind_ == kCrowd).parse([&](std::string_view name) {
      return population_named(name);
    });
    return incident_;
  }

 private:
  config::YamlValue key(std::string_view name, bool applies) {
    config::YamlValue value = fields_[name];
    if (value && kind_ && !applies) value.error("does not apply to this kind of event");
    return value;
  }

  config::YamlValue needed(std::string_view name, bool applies) {
    return kind_ && applies ? fields_.required(name) : key(name, applies);
  }

  Duration wait(std::string_view name, bool applies) {
    return key(name, applies).duration(0s, kLongestTime).value_or(0s);
  }

  void read_place() {
    using enum Incident::Kind;
    const model::Plan& plan = scenario_.plan;
    const auto region = needed("region", kind_ != kCrowd).parse([&](std::string_view name) {
      return region_named(plan, name);
    });
    incident_.region = region.value_or(0);
    const config::YamlValue service =
        key("service", kind_ != kCrowd && kind_ != kPause && kind_ != kFeedLoss);
    incident_.service =
        service.parse([&](std::string_view name) { return service_named(plan, name); });

    if (region && incident_.service &&
        std::ranges::count(plan.services[*incident_.service].pool->endpoints, *region,
                           &model::Endpoint::region) == 0) {
      service.error("has no endpoint in " + plan.regions[*region].name);
    }
    if (region && kind_ == kFeedLoss && !plan.regions[*region].load) {
      fields_["region"].error("has no load feed to lose");
    }
  }

  [[nodiscard]] Result<size_t> population_named(std::string_view name) const {
    const auto found = std::ranges::find(scenario_.populations, name, &Population::name);
    if (found == scenario_.populations.end()) return failure("unknown population \"{}\"", name);
    return static_cast<size_t>(found - scenario_.populations.begin());
  }

  config::YamlFields& fields_;
  const Scenario& scenario_;
  std::optional<Incident::Kind> kind_;  // Absent when mistyped, and then every key may apply.
  Incident incident_;
};

}  // namespace

Incident read_incident(const config::YamlValue& value, const Scenario& scenario) {
  config::YamlFields fields = value.fields();
  return IncidentReader(fields, scenario).read();
}

}  // namespace gslb::ttl
