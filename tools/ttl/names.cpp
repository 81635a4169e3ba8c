#include "tools/ttl/names.h"

#include "base/text.h"
#include "server/model/names.h"

namespace gslb::ttl {
namespace {

template <typename Id, typename Named>
Result<Id> position_of(std::string_view kind, std::string_view name,
                       const std::vector<Named>& known) {
  const auto found = std::ranges::find(known, model::fold_name(name), &Named::name);
  if (found != known.end()) return static_cast<Id>(found - known.begin());
  return failure("the configuration has no {} \"{}\"{}", kind, name,
                 did_you_mean(name, model::names_of(known)));
}

}  // namespace

Result<geo::RegionId> region_named(const model::Plan& plan, std::string_view name) {
  return position_of<geo::RegionId>("region", name, plan.regions);
}

Result<model::ServiceId> service_named(const model::Plan& plan, std::string_view name) {
  return position_of<model::ServiceId>("service", name, plan.services);
}

}  // namespace gslb::ttl
