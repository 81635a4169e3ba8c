// Any text gives settings that the rest of the server can take, or an error that says why not.

#include <cstddef>
#include <cstdint>

#include "base/check.h"
#include "server/model/geography.h"
#include "server/sources/config/settings.h"
#include "server/sources/config/zone_loading.h"
#include "server/steering/state.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gslb;
  Diagnostics diagnostics;
  // No path in the input is ever opened.
  auto settings = config::parse_settings(zones::to_chars({data, size}), "fuzz.yaml", diagnostics,
                                         config::Credentials::kSkip);
  CHECK(settings.has_value() == (diagnostics.error_count() == 0));
  if (!settings) return 0;
  for (config::ZoneSettings& zone : settings->zones) zone.file.clear();

  const auto& model = settings->model;
  const query::Catalog catalog{config::load_zones(*settings, diagnostics).zones, model,
                               *geo::Atlas::compile(model::atlas_spec(*model))};
  const steering::State state = steering::State::at_rest(model, Time());
  for (const model::Service& service : model->services) {
    for (const Family family : kFamilies) {
      if (!service.pool->serves(family)) continue;
      CHECK(state.table->decide(*catalog.atlas, service.id, family, {}).answer != nullptr);
    }
  }
  return 0;
}
