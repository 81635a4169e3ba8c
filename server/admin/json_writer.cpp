#include "server/admin/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/clock.h"

namespace gslb::admin {

JsonWriter& JsonWriter::key(std::string_view name) {
  separate();
  pending_ += '"';
  pending_ += name;
  pending_ += "\":";
  after_value_ = false;
  return *this;
}

void JsonWriter::integer(uint64_t value) { literal(fmt::format_int(value).c_str()); }

void JsonWriter::number(std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return null();
  literal(fmt::to_string(*value));
}

void JsonWriter::time(std::optional<Time> value) {
  value ? text(format_rfc3339(to_wall(*value))) : null();
}

void JsonWriter::text(std::string_view value) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(value, is_plain)) return tree(value);
  literal("\"");
  pending_ += value;
  pending_ += '"';
}

void JsonWriter::tree(const nlohmann::json& value) {
  // A probe's error may hold bytes that are not UTF-8.
  literal(value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

PackedText JsonWriter::finish() && {
  written_.append(pending_ + '\n');
  return std::move(written_);
}

void JsonWriter::open(char bracket) {
  separate();
  pending_ += bracket;
  after_value_ = false;
}

void JsonWriter::close(char bracket) {
  pending_ += bracket;
  after_value_ = true;
  written_.append(pending_);
  pending_.clear();
}

void JsonWriter::separate() {
  if (after_value_) pending_ += ',';
}

void JsonWriter::literal(std::string_view json) {
  separate();
  pending_ += json;
  after_value_ = true;
}

}  // namespace gslb::admin
