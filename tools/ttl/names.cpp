#include "tools/ttl/names.h"

#include "base/text.h"
#include "server/steering/typed_names.h"

namespace gslb::ttl {
namespace {

template <typename Named>
Error unknown(std::string_view kind, std::string_view name, const std::vector<Named>& known) {
  return failure("the configuration has no {} \"{}\"{}", kind, name,
                 did_you_mean(name, names_of(known)));
}

}  // namespace

Result<RegionId> region_named(const Plan& plan, std::string_view name) {
  if (const auto id = plan.find_region(name)) return *id;
  return unknown("region", name, plan.regions);
}

Result<ServiceId> service_named(const Plan& plan, std::string_view name) {
  if (const auto id = plan.find_service(name)) return *id;
  return unknown("service", name, plan.services);
}

}  // namespace gslb::ttl
