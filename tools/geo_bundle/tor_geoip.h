#pragma once

#include <span>
#include <string>

#include "base/result.h"

namespace gslb {

// Makes a country database from the text of Tor's geoip files, whose lines read `FIRST,LAST,CODE`,
// with IPv4 addresses as decimal numbers.
Result<std::string> convert_tor_geoip(std::span<const std::string> texts);

}  // namespace gslb
