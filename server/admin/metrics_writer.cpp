#include "server/admin/metrics_writer.h"

#include <fmt/format.h>

#include <iterator>

namespace gslb::admin {

void MetricsWriter::Family::add_labelled(std::span<const Label> labels, double value) {
  fmt::memory_buffer line;
  line.append(name_);
  char separator = '{';
  for (const auto& [name, label] : labels) {
    line.push_back(std::exchange(separator, ','));
    line.append(name);
    line.append(std::string_view("=\""));
    for (const char c : label) {
      if (c == '\\' || c == '"' || c == '\n') line.push_back('\\');
      line.push_back(c == '\n' ? 'n' : c);
    }
    line.push_back('"');
  }
  if (!labels.empty()) line.push_back('}');
  fmt::format_to(std::back_inserter(line), " {}\n", value);
  text_.append(std::string_view(line.data(), line.size()));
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
  family.text_ = PackedText(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type));
  return family;
}

PackedText MetricsWriter::finish() && {
  PackedText whole;
  while (!families_.empty()) whole.append(families_.extract(families_.begin()).mapped().text_);
  return whole;
}

}  // namespace gslb::admin
