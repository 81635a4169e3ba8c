#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

// Reading that never throws: a field that is missing, null or of another type is empty. For this
// folder's sources only, since it brings in the whole JSON library.
namespace gslb::kubernetes {

using nlohmann::json;

inline json parse_leniently(std::string_view text) { return json::parse(text, nullptr, false); }

template <typename... Keys>
const json& field_at(const json& value, const char* key, Keys... keys) {
  static const json nothing;
  const auto found = value.find(key);
  if (found == value.end()) return nothing;
  if constexpr (sizeof...(keys) > 0) {
    return field_at(*found, keys...);
  } else {
    return *found;
  }
}

template <typename... Keys>
std::string text_at(const json& value, Keys... keys) {
  const json& found = field_at(value, keys...);
  return found.is_string() ? found.get<std::string>() : "";
}

template <typename... Keys>
int64_t integer_at(const json& value, Keys... keys) {
  const json& found = field_at(value, keys...);
  return found.is_number_integer() ? found.get<int64_t>() : 0;
}

template <typename... Keys>
const json::array_t& items_at(const json& value, Keys... keys) {
  static const json::array_t none;
  const json& found = field_at(value, keys...);
  return found.is_array() ? found.get_ref<const json::array_t&>() : none;
}

}  // namespace gslb::kubernetes
