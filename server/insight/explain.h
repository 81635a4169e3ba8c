#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>

#include "geo/databases.h"
#include "server/insight/server_state.h"

namespace gslb::insight {

struct ExplainQuestion {
  // From what an operator typed. All but the name may be empty; the type is then A.
  static Result<ExplainQuestion> parse(std::string_view name, std::string_view client,
                                       std::string_view type, std::string_view resolver);

  zones::Name name;
  zones::RecordType type = zones::RecordType::kA;
  std::optional<Prefix> subnet;  // Sent as EDNS Client Subnet.
  std::optional<IpAddress> resolver;
};

// Puts the question to the responder, and gives its reply with the reasons for it. `places` are the
// atlas's databases; without them the client's position and the distances are left out.
nlohmann::json explain_answer(const ServerState& state, const ExplainQuestion& question,
                              const geo::GeoDatabases* places);

}  // namespace gslb::insight
