// Any text gives settings that the rest of the server can take, or an error that says why not.

#include <cstddef>
#include <cstdint>

#include "base/check.h"
#include "server/config/settings.h"
#include "server/config/zone_loading.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gslb;
  Diagnostics diagnostics;
  // No path in the input is ever opened.
  auto settings =
      parse_settings(to_chars({data, size}), "fuzz.yaml", diagnostics, Credentials::kSkip);
  CHECK(settings.has_value() == (diagnostics.error_count() == 0));
  if (!settings) return 0;
  for (ZoneSettings& zone : settings->zones) zone.file.clear();

  const Plan& plan = *settings->plan;
  for (const Service& service : plan.services) {
    CHECK(!service.endpoints.empty() && service.min_ttl <= service.ttl);
    for (const Endpoint& endpoint : service.endpoints) {
      CHECK(endpoint.region < plan.regions.size());
      CHECK(endpoint.addresses.empty() == service.is_alias());
      CHECK(endpoint.cname.empty() != service.is_alias());
    }
  }
  const Catalog catalog(load_zones(*settings, diagnostics), settings->plan,
                        *Atlas::compile(atlas_spec(plan)));
  return 0;
}
