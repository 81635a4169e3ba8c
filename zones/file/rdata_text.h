#pragma once

#include <string>

#include "zones/file/field_reader.h"
#include "zones/wire/record.h"

namespace gslb::zones {

// Converts all that is left of `fields`, in the type's own form or the generic one of RFC 3597,
// and puts it in `wire`.
void read_rdata(RecordType type, FieldReader& fields, std::string& wire);

}  // namespace gslb::zones
