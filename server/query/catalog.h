#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "geo/atlas.h"
#include "server/model/model.h"
#include "server/steering/table.h"
#include "zones/wire/tsig.h"
#include "zones/zone_set.h"

namespace gslb::query {

using CookieSecret = std::array<uint8_t, 16>;

// Everything that the responder needs, but for what changes with health and time.
struct Catalog {
  static constexpr size_t kMaxNsidSize = 128;

  [[nodiscard]] zones::NameView alias_target(model::ServiceId service,
                                             model::EndpointId endpoint) const noexcept {
    return zones::NameView(model->pool_of(service).cname_targets[endpoint]);
  }

  zones::ZoneSet zones;  // With steered_name() of each of the model's services.
  std::shared_ptr<const model::Model> model;  // Never null.
  std::shared_ptr<const geo::Atlas> atlas;    // Never null.
  std::string nsid;  // At most kMaxNsidSize bytes; if empty, the option is not answered.
  // The first signs, and all verify (RFC 9018 §5). With none, cookies are not answered.
  std::vector<CookieSecret> cookie_secrets;
  zones::TsigKeys tsig_keys;
  // Those whose NOTIFY or request for a transfer is considered even if it is unsigned.
  std::vector<Prefix> unsigned_peers;
};

// What a zone needs to know of a service.
zones::SteeredName steered_name(const model::Service& service, SourceLocation where = {});

// What the zones of `before` need to suit `after`.
zones::ZoneEdits steering_edits(const model::Model& before, const model::Model& after);

// The catalog after a change from any source; null, with errors, if any part of it is refused. The
// cost goes with the change, unless that needs another atlas. It is not for the control loop.
std::shared_ptr<const Catalog> apply_changes(const Catalog& catalog, model::ChangeSet changes,
                                             Diagnostics& diagnostics,
                                             const model::ProblemListener& listener = {});

// The catalog with this latency map, or with none if it is null. Only `atlas` differs, so the same
// steering table serves both, and it is the same atlas if it has that map already. Later changes,
// and loads that are given this catalog as the previous one, keep the map, which is
// `atlas->latency_map()`. It is not for the control loop.
std::shared_ptr<const Catalog> with_latency_map(const Catalog& catalog,
                                                std::shared_ptr<const geo::LatencyMap> map);

struct Signatures;

// All that a worker needs to answer.
struct Snapshot {
  std::shared_ptr<const Catalog> catalog;  // Never null.
  // Made for the catalog's model. While it is null, steered answers are SERVFAIL, "Not Ready".
  std::shared_ptr<const steering::Table> table;
  // Made for the catalog. While it is null, so are answers that need it.
  std::shared_ptr<const Signatures> signatures;
};

}  // namespace gslb::query
