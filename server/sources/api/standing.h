#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/copy_on_write.h"
#include "base/time.h"
#include "server/store/objects.h"

namespace gslb::api {

// A change that is committed, but does not fit this node's files.
struct HeldBack {
  [[nodiscard]] std::string describe(const store::ObjectKey& key) const {
    return key.label() + " of the API is held back: " + reason;
  }

  std::string reason;
  std::shared_ptr<const store::Object> served;  // The last version that did, if any.

  bool operator==(const HeldBack&) const = default;
};
using HeldObjects = std::map<store::ObjectKey, HeldBack>;

// How the objects stand in one catalog. A copy is cheap.
struct Standing {
  // The version that the catalog has.
  [[nodiscard]] std::shared_ptr<const store::Object> served(const store::ObjectKey& key) const {
    const auto held = held_back->find(key);
    return held != held_back->end() ? held->second.served : objects.find(key);
  }

  [[nodiscard]] Time next_ramp_step() const {
    Time first = kNever;
    for (const auto& [key, time] : *ramp_steps) first = std::min(first, time);
    return first;
  }

  // A sentence for each of the first `most`.
  [[nodiscard]] std::vector<std::string> describe_held_back(size_t most) const {
    std::vector<std::string> sentences;
    for (const auto& [key, held] : *held_back) {
      if (sentences.size() == most) break;
      sentences.push_back(held.describe(key));
    }
    return sentences;
  }

  store::ObjectSet objects;
  // In a fleet, a bound on the probes of the catalog; nothing if they must be counted.
  std::optional<size_t> most_probes;
  CopyOnWrite<HeldObjects> held_back;
  CopyOnWrite<std::map<store::ObjectKey, Time>> ramp_steps;  // The next of each, by the wall clock.
};

}  // namespace gslb::api
