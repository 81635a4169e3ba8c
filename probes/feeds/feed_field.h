#pragma once

#include <string_view>

#include "base/result.h"
#include "probes/settings.h"

namespace gslb::probes {

// Whether `field` can name a value in a feed of this format: a key or JSON pointer, a metric with
// optional label matchers, or the name of an Envoy statistic.
Status validate_field(FeedFormat format, std::string_view field);

}  // namespace gslb::probes
