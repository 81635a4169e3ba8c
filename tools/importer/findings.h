#pragma once

#include <fmt/format.h>

#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/diagnostics.h"

namespace gslb::importer {

// What an import has to say about its input. Saying a thing again adds nothing.
class Findings {
 public:
  // The input is malformed, so nothing is written.
  template <typename... Args>
  void error(const SourceLocation& where, fmt::format_string<Args...> format, Args&&... args) {
    if (errors_.size() == Diagnostics::kMaxKept) return;
    add(errors_, where, fmt::format(format, std::forward<Args>(args)...));
  }
  // gslbd will behave otherwise.
  template <typename... Args>
  void loss(const SourceLocation& where, fmt::format_string<Args...> format, Args&&... args) {
    add(losses_, where, fmt::format(format, std::forward<Args>(args)...));
  }
  // Worth knowing: it changes no answer, or is a way in which gslbd differs for everyone.
  template <typename... Args>
  void note(const SourceLocation& where, fmt::format_string<Args...> format, Args&&... args) {
    add(notes_, where, fmt::format(format, std::forward<Args>(args)...));
  }

  [[nodiscard]] bool failed() const { return !errors_.empty(); }

  // A line for each, in the order of the input.
  [[nodiscard]] std::vector<std::string> errors() const { return lines(errors_); }
  [[nodiscard]] std::vector<std::string> losses() const { return lines(losses_); }
  [[nodiscard]] std::vector<std::string> notes() const { return lines(notes_); }

 private:
  using Said = std::set<std::tuple<std::string, int, int, std::string>>;

  static void add(Said& said, const SourceLocation& where, std::string message) {
    said.emplace(where.file, where.line, where.column, std::move(message));
  }

  static std::vector<std::string> lines(const Said& said) {
    std::vector<std::string> texts;
    texts.reserve(said.size());
    for (const auto& [file, line, column, message] : said) {
      texts.push_back(Diagnostic{Severity::kError, {file, line, column}, message}.to_string());
    }
    return texts;
  }

  Said errors_;
  Said losses_;
  Said notes_;
};

}  // namespace gslb::importer
