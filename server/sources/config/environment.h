#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "server/sources/config/yaml_reader.h"

// For the few values that differ between nameservers which share one file.
namespace gslb::config {

// Replaces each ${NAME} by that variable of the environment, which must be set and not empty.
Result<std::string> expand_variables(std::string_view text);

// As value.parse(), of the expanded text. A tool that is offline need not have the server's
// environment: where it lacks a variable, this yields nothing and reports nothing.
template <typename Parser>
auto parse_expanded(const YamlValue& value, bool is_offline, const Parser& parser) {
  using Parsed = decltype(parser(std::string_view()));
  using Value = decltype(value.parse(parser));
  const auto expand_and_parse = [&](std::string_view written) -> Result<Value> {
    const Result<std::string> text = expand_variables(written);
    if (!text) return is_offline ? Result<Value>(Value()) : text.error();
    Parsed parsed = parser(*text);
    if (parsed) return Value(*std::move(parsed));
    if (*text == written) return parsed.error();
    return failure("with the environment it is \"{}\": {}", *text, parsed.error().message);
  };
  return value.parse(expand_and_parse).value_or(Value());
}

}  // namespace gslb::config
