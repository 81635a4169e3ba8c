#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/ip.h"
#include "base/result.h"
#include "server/model/model.h"
#include "server/model/name_pattern.h"

// What the files have to do with the objects that are written at run time.
namespace gslb::config {

inline constexpr const char* kApiSource = "the API";

// Where those objects may make gslbd send probes and lookups.
struct ApiTargets {
  [[nodiscard]] Status check(const model::Endpoint& endpoint, const model::Probes& probes) const;

  bool is_limited = false;
  std::vector<Prefix> networks;
  std::vector<model::NamePattern> hosts;

  bool operator==(const ApiTargets& other) const;
};

// `model` without the objects of `source` if `changes` move the regions that they are in. That
// source must then put them back.
std::shared_ptr<const model::Model> withdraw_if_moved(std::shared_ptr<const model::Model> model,
                                                      const model::ChangeSet& changes,
                                                      const std::string& source);

}  // namespace gslb::config
