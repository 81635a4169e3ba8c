#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/base64.h"
#include "base/result.h"

// For this folder's sources only, since it brings in the whole JSON library.
namespace gslb::fleet {

// Throws std::invalid_argument, for read_json() to catch.
std::string from_base64(std::string_view text);

// What `read` gives. It may throw wherever a document is not as expected.
template <typename Reader>
auto try_reading(const Reader& read) -> Result<decltype(read())> {
  try {
    return read();
  } catch (const nlohmann::json::exception&) {
    return failure("it is not the JSON expected");
  } catch (const std::logic_error& error) {
    return Error{error.what()};
  }
}

// The same, with `read` given the document.
template <typename Reader>
auto read_json(std::string_view text, const Reader& read) {
  return try_reading([&] { return read(nlohmann::json::parse(text)); });
}

}  // namespace gslb::fleet
