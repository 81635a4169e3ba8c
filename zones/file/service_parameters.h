#pragma once

#include <string>

#include "base/result.h"
#include "zones/file/field_reader.h"
#include "zones/wire/wire.h"

// The parameters of SVCB and HTTPS records (RFC 9460 §2.1, §7, §8; RFC 9461 §5).
namespace gslb::zones {

// Appends their wire form, in order of key.
void read_service_parameters(FieldReader& in, std::string& wire);

Status check_service_parameters(Bytes parameters);

}  // namespace gslb::zones
