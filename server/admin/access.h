#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/result.h"
#include "server/admin/message.h"

namespace gslb::admin {

enum class Access : uint8_t {
  kOpen,
  kRead,        // The admin token, or a local client of a loopback listener.
  kReportLoad,  // Either token.
  kWrite,       // The admin token.
};

// One that could be neither read nor made matches nothing.
struct Tokens {
  Result<std::string> admin = Error{"it has not been read"};
  Result<std::string> load = Error{"it has not been read"};
};

// The token in the file, which is made, with mode 0600, if there is none. Blocks.
Result<std::string> provide_token(const std::string& path);

// Nothing if the request may go ahead.
std::optional<Reply> refuse_access(const Request& request, Access needed, const Tokens& tokens,
                                   bool on_loopback);

}  // namespace gslb::admin
