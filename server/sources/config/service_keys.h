#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/sources/config/pool_keys.h"

// One service or shared pool, read and checked by itself, whether from a file or from a request.
namespace gslb::config {

inline constexpr std::string_view kOutsideEveryZone =
    "is outside every zone; write the name in full, or add its zone to zones";

struct WrittenService {
  model::Service service;
  std::optional<WrittenPool::Reference> shared_pool;  // In place of its own.
  std::vector<WrittenPool::Reference> references;     // Of its own pool's endpoints.
};

// `name` is empty if it could not be read.
WrittenService read_service_keys(const YamlValue& value, const std::string& name, Draft& draft);
WrittenPool read_pool_keys(const YamlValue& value, const std::string& name, Draft& draft);
// A service without a name or endpoints. It is checked with `stand_ins`, which need no addresses.
model::Service read_template_keys(const YamlValue& value, std::vector<model::Endpoint> stand_ins,
                                  Draft& draft);

std::string describe_unknown_pool(const std::string& name, std::span<const std::string_view> known);

}  // namespace gslb::config
