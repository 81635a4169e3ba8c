#pragma once

#include "server/admin/packed_text.h"
#include "server/admin/server_view.h"

namespace gslb::admin {

// Every label's value comes from a fixed list or the configuration, and none from a query.
PackedText write_metrics(const ServerView& view);

}  // namespace gslb::admin
