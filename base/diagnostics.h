#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace gslb {

// Lines and columns count from 1; 0 means unknown.
struct SourceLocation {
  std::string file;
  int line = 0;
  int column = 0;
};

enum class Severity { kWarning, kError };

struct Diagnostic {
  Severity severity;
  SourceLocation where;
  std::string message;

  // "file:line:column: message", with "warning: " before the message of a warning.
  [[nodiscard]] std::string to_string() const;
};

// Everything wrong with the files of one load, so that the operator can mend it all in one pass.
class Diagnostics {
 public:
  // Entries of one severity past this many are counted but not kept.
  static constexpr size_t kMaxKept = 100;

  void error(SourceLocation where, std::string message);
  void warning(SourceLocation where, std::string message);

  [[nodiscard]] size_t error_count() const { return errors_; }
  [[nodiscard]] size_t warning_count() const { return warnings_; }
  [[nodiscard]] const std::vector<Diagnostic>& entries() const { return entries_; }

  // One line for each entry, and a last one that counts those not kept.
  [[nodiscard]] std::string to_string() const;

 private:
  std::vector<Diagnostic> entries_;
  size_t errors_ = 0;
  size_t warnings_ = 0;
};

}  // namespace gslb
