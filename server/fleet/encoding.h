#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/result.h"

// For this folder's sources only, since it brings in the whole JSON library.
namespace gslb::fleet {

std::string to_base64(std::string_view bytes);
// Throws std::invalid_argument, for read_json() to catch.
std::string from_base64(std::string_view text);

// What `read` makes of the document. It may throw wherever the document is not as expected.
template <typename Reader>
auto read_json(std::string_view text, const Reader& read)
    -> Result<decltype(read(nlohmann::json()))> {
  try {
    return read(nlohmann::json::parse(text));
  } catch (const nlohmann::json::exception&) {
    return failure("it is not the JSON expected");
  } catch (const std::logic_error& error) {
    return Error{error.what()};
  }
}

}  // namespace gslb::fleet
