#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/sources/config/settings.h"
#include "server/store/objects.h"

namespace gslb::daemon {

// A sound catalog that a write would have served.
struct Proposal {
  std::shared_ptr<const query::Catalog> before;
  std::shared_ptr<const query::Catalog> after;
  // With the writes that share its turn, and with the addresses of any new aliases.
  std::shared_ptr<const query::Catalog> prepared;
  const config::Settings& settings;  // Those that go with `after`. They last until the verdict.
  std::function<bool(const store::ObjectKey&)> prunes;  // As the write's.
};

// The last step before a change is committed. It is begun on the control loop, and gives its
// objections there, once, now or later. Several writes may be before it at a time.
using Verdict = std::function<void(std::vector<std::string> objections)>;
using Guard = std::function<void(const Proposal& proposal, Verdict verdict)>;

}  // namespace gslb::daemon
