#pragma once

#include <string>
#include <string_view>

#include "tools/ttl/report/report.h"

namespace gslb::ttl {

// Safe as text and within a quoted attribute, in HTML and in SVG.
std::string escape_markup(std::string_view text);

// Complete in itself, so that it can be cut from the page and used as a file.
std::string to_svg(const Chart& chart);

}  // namespace gslb::ttl
