#pragma once

#include "server/admin/packed_text.h"
#include "server/admin/server_view.h"

namespace gslb::admin {

// The JSON of /v1/status.
PackedText write_status(const ServerView& view);

}  // namespace gslb::admin
