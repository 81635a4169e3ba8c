#pragma once

#include <map>
#include <string>

#include "server/guards/objection.h"
#include "server/sources/config/configuration.h"
#include "server/sources/config/inputs.h"

namespace gslb::guards {

// By a file's key, why it is held back.
using Reasons = std::map<std::string, std::string>;

// As config::load_configuration(), but that with guards an included file that spoils the load is
// taken in its `good` version, or left out if it has none. So are those `held` from the outset.
// Where that does not help, the errors are those of the files as they are. `diagnostics` is
// overwritten. `inputs`, unless null, is given those of every attempt.
std::optional<config::Configuration> load_holding_back(
    const std::string& path, const config::SourceFiles& good, const config::Configuration* previous,
    const Reasons& held, Diagnostics& diagnostics, config::Inputs* inputs = nullptr);

// Adds to `held` the included files that are objected to. False if there is none to add, so that
// another load would meet the same objections.
bool hold_back_objected(const Objections& objections, const config::SourceFiles& good,
                        const config::SourceFiles& loaded, Reasons& held);

// The first few errors, on one line: only those in the file with the key `file`, if one is given.
std::string summarise_errors(const Diagnostics& diagnostics, const std::string& file = {});

}  // namespace gslb::guards
