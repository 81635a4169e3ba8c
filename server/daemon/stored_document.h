#pragma once

#include <string>
#include <string_view>

#include "base/log.h"
#include "server/store/state_keeper.h"

namespace gslb::daemon {

// What an earlier process stored under `name`. A start goes on without what it cannot read, and
// `loss` tells the log what that means.
template <typename Value>
Value recall_document(store::StateKeeper& keeper, const char* name,
                      Result<Value> (*read)(std::string_view), std::string_view loss) {
  if (!keeper.is_open()) return {};
  const Result<std::string> text = keeper.store().document(name);
  Result<Value> stored = text ? read(*text) : text.error();
  if (stored) return *std::move(stored);
  log_warning("{}: {}", loss, stored.error().message);
  return {};
}

}  // namespace gslb::daemon
