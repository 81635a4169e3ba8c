#include "tools/ttl/names.h"

#include "base/text.h"
#include "server/model/names.h"

namespace gslb::ttl {
namespace {

template <typename Id, typename Named>
Result<Id> position_of(std::string_view kind, std::string_view name,
                       const std::vector<Named>& known) {
  const auto found = std::ranges::find(known, fold_name(name), &Named::name);
  if (found != known.end()) return static_cast<Id>(found - known.begin());
  return failure("the configuration has no {} \"{}\"{}", kind, name,
                 did_you_mean(name, names_of(known)));
}

}  // namespace

Result<RegionId> region_named(const Plan& plan, std::string_view name) {
  return position_of<RegionId>("region", name, plan.regions);
}

Result<ServiceId> service_named(const Plan& plan, std::string_view name) {
  return position_of<ServiceId>("service", name, plan.services);
}

}  // namespace gslb::ttl
