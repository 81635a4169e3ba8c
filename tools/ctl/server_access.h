#pragma once

#include <string>

#include "base/result.h"
#include "tools/ctl/api_client.h"

namespace gslb::ctl {

// From what was typed for --server: "ns1:8053" is taken as http.
Result<std::string> parse_server_url(std::string_view text);

// From a configuration file. Mistakes in other parts of it do not keep an operator from the server.
Result<ServerAccess> access_from_config(const std::string& path);

}  // namespace gslb::ctl
