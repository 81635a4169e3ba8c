#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/steering/engine.h"
#include "server/store/store.h"

namespace gslb::store {

// The Engine's memory, but for its drains, as dated documents in the store.
class MemoryDocuments {
 public:
  // Nothing of a memory that is older than `lifetime`, or dated in the future.
  steering::EngineMemory recall(const Store& store, Duration lifetime, Time now);

  // The documents to write, by name: those that differ from what was last returned.
  std::map<std::string, std::string> changes(steering::EngineMemory memory, Time now);
  // The next changes() returns them all.
  void forget_what_was_written() { written_.reset(); }

 private:
  std::map<std::string, std::string> texts_;  // As last read or returned.
  std::optional<steering::EngineMemory> written_;
  Duration clock_step_{};
  Time dated_at_;
};

}  // namespace gslb::store
