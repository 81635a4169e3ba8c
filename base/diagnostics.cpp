#include "base/diagnostics.h"

#include <fmt/format.h>

#include "base/text.h"

namespace gslb {

std::string Diagnostic::to_string() const {
  std::string text = where.file;
  if (where.line > 0) text += fmt::format(":{}", where.line);
  if (where.column > 0) text += fmt::format(":{}", where.column);
  if (!text.empty()) text += ": ";
  if (severity == Severity::kWarning) text += "warning: ";
  return escape_controls(text + message);
}

void Diagnostics::error(SourceLocation where, std::string message) {
  if (++errors_ > kMaxKept) return;
  entries_.push_back({Severity::kError, std::move(where), std::move(message)});
}

void Diagnostics::warning(SourceLocation where, std::string message) {
  if (++warnings_ > kMaxKept) return;
  entries_.push_back({Severity::kWarning, std::move(where), std::move(message)});
}

std::string Diagnostics::to_string() const {
  std::string text;
  for (const Diagnostic& entry : entries_) text += entry.to_string() + '\n';
  const size_t dropped = errors_ + warnings_ - entries_.size();
  if (dropped > 0) text += fmt::format("... and {} more\n", dropped);
  return text;
}

}  // namespace gslb
