#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "zones/file/zone_file.h"

// The zone example.com as we read it from a file, and as BIND does.
namespace gslb::test {

// The start of a valid zone. What follows it is on line kFirstAddedLine.
inline constexpr std::string_view kZoneStart =
    "$TTL 3600\n"
    "@ SOA ns1 hostmaster 1 7200 900 1209600 300\n"
    "@ NS ns1\n"
    "ns1 A 198.51.100.53\n";
inline constexpr int kFirstAddedLine = 5;

// Sorted lines of "OWNER TTL TYPE HEX". Nothing when the zone is refused.
using Records = std::optional<std::vector<std::string>>;

struct Reading {
  Records records;
  Diagnostics diagnostics;
};

Reading our_reading(const std::string& path, const zones::ZoneFileOptions& options = {});

struct BindReading {
  Records records;
  std::string output;
};

BindReading bind_reading(const std::string& path);

}  // namespace gslb::test
