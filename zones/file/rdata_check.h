#pragma once

#include "base/result.h"
#include "zones/file/record_format.h"
#include "zones/wire/wire.h"

// Resolvers reject a whole reply over one malformed record, so none may be served.
namespace gslb::zones {

// Whether data given as raw bytes divides into the format's fields.
bool has_layout(const RecordFormat& format, Bytes rdata);

// The rules that tie fields together, such as the length of each type of digest. The data must have
// the format's layout.
Status check_values(const RecordFormat& format, Bytes rdata);

}  // namespace gslb::zones
