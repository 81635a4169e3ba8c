#pragma once

#include <string>
#include <string_view>

#include "server/sources/config/settings.h"

namespace gslb::test {

// Two lines, which declare the zone a.test and the regions east, west and south.
inline constexpr std::string_view kZoneAndRegions =
    "zones: {a.test: {nameservers: [ns.b.test]}}\n"
    "regions: {east: {location: [39, -77]}, west: {location: [45, -122]}, "
    "south: {location: [-23, -46]}}\n";

// kZoneAndRegions, and then the service app.a.test, whose `keys` start at line 4, column 1.
std::string with_service(std::string_view keys);

// Throws, with the messages, if `text` has errors.
config::Settings settings_of(std::string_view text, const std::string& path = "c");

// All that is reported of `text` as the file "c", without the last line's end.
std::string messages_of(std::string_view text);

struct MessageCase {
  std::string input;
  std::string_view messages;
};

}  // namespace gslb::test
