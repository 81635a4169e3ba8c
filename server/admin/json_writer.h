#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "server/admin/packed_text.h"

namespace gslb::admin {

// Writes JSON as it comes, for a document too large to hold as a tree.
class JsonWriter {
 public:
  template <typename Fill>
  void object(Fill fill) {
    open('{');
    fill();
    close('}');
  }
  template <typename Fill>
  void array(Fill fill) {
    open('[');
    fill();
    close(']');
  }

  // `name` must need no escaping.
  JsonWriter& key(std::string_view name);

  void null() { literal("null"); }
  void boolean(bool value) { literal(value ? "true" : "false"); }
  void integer(uint64_t value);
  void number(std::optional<double> value);
  void time(std::optional<Time> value);
  void text(std::string_view value);
  void text_or_null(std::string_view value) { value.empty() ? null() : text(value); }
  void tree(const nlohmann::json& value);

  [[nodiscard]] PackedText finish() &&;

 private:
  void open(char bracket);
  void close(char bracket);
  void separate();
  void literal(std::string_view json);

  PackedText written_;
  std::string pending_;
  bool after_value_ = false;
};

}  // namespace gslb::admin
