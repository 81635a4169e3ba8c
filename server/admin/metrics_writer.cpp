#include "server/admin/metrics_writer.h"

#include <fmt/format.h>

#include <iterator>

namespace gslb {

void MetricsWriter::Family::add(Labels labels, double value) {
  text_ += name_;
  char separator = '{';
  for (const auto& [name, label] : labels) {
    fmt::format_to(std::back_inserter(text_), "{}{}=\"", std::exchange(separator, ','), name);
    for (const char c : label) {
      if (c == '\\' || c == '"' || c == '\n') text_ += '\\';
      text_ += c == '\n' ? 'n' : c;
    }
    text_ += '"';
  }
  fmt::format_to(std::back_inserter(text_), "{} {}\n", labels.size() > 0 ? "}" : "", value);
}

MetricsWriter::Family& MetricsWriter::counter(std::string_view name, std::string_view help) {
  return declare(name, "counter", help);
}

MetricsWriter::Family& MetricsWriter::gauge(std::string_view name, std::string_view help) {
  return declare(name, "gauge", help);
}

MetricsWriter::Family& MetricsWriter::declare(std::string_view name, std::string_view type,
                                              std::string_view help) {
  Family& family = families_[name];
  family.name_ = name;
  family.text_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  return family;
}

std::string MetricsWriter::text() const {
  std::string whole;
  for (const auto& [name, family] : families_) whole += family.text_;
  return whole;
}

}  // namespace gslb
