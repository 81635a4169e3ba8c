#pragma once

#include <string>
#include <string_view>

#include "server/sources/kubernetes/discovery.h"

// The last lists and the retained endpoints, as they are stored for the next process.
namespace gslb::kubernetes {

inline constexpr const char* kDocumentName = "kubernetes";

std::string write_document(const Inventories& inventories);
// No text at all is a document without any.
Result<Inventories> read_document(std::string_view text);

}  // namespace gslb::kubernetes
