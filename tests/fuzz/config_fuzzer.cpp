// Any text gives settings that the rest of the server can take, or an error that says why not.

#include <cstddef>
#include <cstdint>

#include "base/check.h"
#include "server/config/settings.h"
#include "server/config/zone_loading.h"
#include "server/model/geography.h"
#include "server/steering/state.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gslb;
  Diagnostics diagnostics;
  // No path in the input is ever opened.
  auto settings =
      parse_settings(to_chars({data, size}), "fuzz.yaml", diagnostics, Credentials::kSkip);
  CHECK(settings.has_value() == (diagnostics.error_count() == 0));
  if (!settings) return 0;
  for (ZoneSettings& zone : settings->zones) zone.file.clear();

  const auto& model = settings->model;
  const Catalog catalog{load_zones(*settings, diagnostics).zones, model,
                        *Atlas::compile(atlas_spec(*model))};
  const SteeringState state = SteeringState::at_rest(model, Time());
  for (const Service& service : model->services) {
    for (const Family family : kFamilies) {
      if (!service.pool->serves(family)) continue;
      CHECK(state.table->decide(*catalog.atlas, service.id, family, {}).answer != nullptr);
    }
  }
  return 0;
}
