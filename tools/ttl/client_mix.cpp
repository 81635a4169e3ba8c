#include "tools/ttl/client_mix.h"

#include <cmath>

namespace gslb::ttl {
namespace {

constexpr size_t kMostClasses = 32;

Result<ClientMix> parse_preset(std::string_view name) {
  if (auto mix = preset_mix(name)) return *std::move(mix);
  return failure("unknown preset \"{}\"; use {}, or a map of classes", name, kPresetNames);
}

ClientClass read_client_class(const config::YamlEntry& entry) {
  config::YamlFields fields = entry.value.fields();
  ClientClass clients{.name = entry.key.text().value_or("")};
  clients.share = fields.required("share").number(0, 1).value_or(0);
  clients.pinned = fields["pinned"].boolean().value_or(false);
  clients.tail = fields["tail"].duration(1s, kLongestTime);
  if (clients.pinned && clients.tail) entry.value.error("cannot be both pinned and a tail");

  const auto of_caches = [&](std::string_view key) {
    config::YamlValue value = fields[key];
    if (value && (clients.pinned || clients.tail)) {
      value.error("cannot go with tail or pinned, which alone say when the class leaves");
    }
    return value;
  };
  const auto time = [&](std::string_view key) {
    return of_caches(key).duration(0s, kLongestTime).value_or(0s);
  };
  clients.resolver_floor = time("resolver_floor");
  clients.client_cache = time("client_cache");
  clients.connection_lifetime = time("connection_lifetime");
  const config::YamlValue lookup_rate = of_caches("lookup_rate");
  clients.lookup_rate = lookup_rate.number(1e-6, 1e9);
  const config::YamlValue serve_stale = of_caches("serve_stale");
  clients.serve_stale = serve_stale.boolean().value_or(false);
  if (clients.serve_stale && !lookup_rate) {
    serve_stale.error("needs lookup_rate, since a stale answer waits for the next lookup");
  }
  return clients;
}

}  // namespace

ClientMix read_client_mix(const config::YamlValue& value) {
  if (!value.is_map()) return value.parse(parse_preset).value_or(ClientMix{ClientClass{}});

  const size_t errors_before = value.error_count();
  ClientMix mix;
  double total = 0;
  for (const config::YamlEntry& entry : value.entries(kMostClasses)) {
    total += mix.emplace_back(read_client_class(entry)).share;
  }
  // Three shares of 0.33 are surely meant to be thirds.
  constexpr double kRoundedShares = 0.011;
  if (std::abs(total - 1) > kRoundedShares && value.error_count() == errors_before) {
    value.error(fmt::format("the shares add up to {:.4g}, and must add up to 1", total));
  }
  std::erase_if(mix, [](const ClientClass& clients) { return clients.share == 0; });
  for (ClientClass& clients : mix) clients.share /= total;
  return mix;
}

std::optional<ClientMix> read_client_mix_file(const std::string& path, Diagnostics& diagnostics) {
  ClientMix mix;
  const bool sound = config::read_yaml_file(path, diagnostics, [&](const config::YamlValue& root) {
    config::YamlFields fields = root.fields();
    read_format_version(fields);
    mix = read_client_mix(fields.required("clients"));
  });
  return sound ? std::optional(mix) : std::nullopt;
}

void read_format_version(config::YamlFields& root) {
  const config::YamlValue version = root["version"];
  if (version.integer(1, INT32_MAX).value_or(1) != 1) {
    version.error("this release reads only version 1");
  }
}

}  // namespace gslb::ttl
