#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/query/catalog.h"
#include "tests/support/dns_message.h"

namespace gslb::test {

struct ServedEndpoint {
  std::string name;
  std::string address;
};

struct ServedName {
  std::string label;
  std::vector<ServedEndpoint> endpoints;  // The first gives every answer.
};

// The zone example.com, with a failover service for each name.
std::shared_ptr<const query::Snapshot> serve_names(const std::vector<ServedName>& names,
                                                   const query::Snapshot* earlier = nullptr);

// The same with only kApp, at kAppAddress.
std::shared_ptr<const query::Snapshot> serve_app();

inline const Question kApp{.name = "app.example.com"};
inline const Question kAbsent{.name = "absent.example.com"};
inline constexpr const char* kAppAddress = "192.0.2.1";

}  // namespace gslb::test
