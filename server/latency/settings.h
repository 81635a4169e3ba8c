#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"
#include "probes/settings.h"

// Plain values, so that the configuration reader can fill them in without linking the rest.
namespace gslb::latency {

// Where the map comes from.
enum class Source : uint8_t { kSamples, kAnotherNode, kFile };

struct Settings {
  Source source = Source::kSamples;
  Duration interval = 5min;  // Between builds.

  std::string from;   // The builder's admin listener, without a final slash. It may be this node's.
  std::string token;  // A secret.
  probes::TlsSettings tls;

  std::string map_file;

  bool operator==(const Settings&) const = default;
};

}  // namespace gslb::latency
