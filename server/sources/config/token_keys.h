#pragma once

#include <vector>

#include "server/admin/rights.h"
#include "server/sources/config/credentials.h"

namespace gslb::config {

// `admin.tokens`.
std::vector<admin::Token> read_tokens(const YamlValue& value, CredentialFiles& files);

// What the file that `file` names holds. Nothing if it is skipped, or after an error.
std::optional<std::string> read_token_secret(const YamlValue& file, CredentialFiles& files);

}  // namespace gslb::config
