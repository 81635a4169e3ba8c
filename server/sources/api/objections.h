#pragma once

#include <optional>
#include <span>
#include <string>

#include "server/sources/api/write.h"

// What can be said against a valid write from its edits alone.
namespace gslb::api {

// A forced write gets a warning instead.
std::optional<Refusal> unless_forced(const Write& write, const std::string& objection,
                                     Diagnostics& diagnostics);

// To edits that take names out of the answers which they do not name, whoever owns those.
std::optional<Refusal> object_to_hiding(const Write& write, std::span<const Edit> edits,
                                        const query::Catalog& before, const query::Catalog& after,
                                        Diagnostics& diagnostics);

}  // namespace gslb::api
