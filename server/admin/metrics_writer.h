#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "server/admin/packed_text.h"

namespace gslb::admin {

// Writes Prometheus's text format, version 0.0.4. Samples may be added to families in any order.
class MetricsWriter {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  class Family {
   public:
    void add(double value) { add({}, value); }
    void add(Labels labels, double value);

   private:
    friend MetricsWriter;

    std::string_view name_;
    PackedText text_;
  };

  // The family lives as long as the writer, and `name` must too.
  Family& counter(std::string_view name, std::string_view help);
  Family& gauge(std::string_view name, std::string_view help);

  [[nodiscard]] PackedText finish() &&;

 private:
  Family& declare(std::string_view name, std::string_view type, std::string_view help);

  std::map<std::string_view, Family> families_;
};

}  // namespace gslb::admin
