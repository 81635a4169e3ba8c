#pragma once

#include <string>

#include "server/admin/server_view.h"

namespace gslb {

// Every label's value comes from a fixed list or the configuration, and none from a query.
std::string metrics_text(const ServerView& view);

}  // namespace gslb
