#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace gslb {

// The command line as typed, by flag. A read that fails yields nothing and keeps the first such
// error, so that a command reads all that it needs and then looks once. Bounds are inclusive.
class Flags {
 public:
  void set(const std::string& flag, std::vector<std::string> values) {
    values_[flag] = std::move(values);
  }

  [[nodiscard]] bool has(const std::string& flag) const { return values_.contains(flag); }
  [[nodiscard]] std::optional<std::string> text(const std::string& flag) const;
  std::optional<Duration> duration(const std::string& flag, Duration least, Duration most);
  std::optional<double> number(const std::string& flag, double least, double most);
  std::optional<uint64_t> integer(const std::string& flag, uint64_t least, uint64_t most);

  // `parser` takes a string_view and returns a Result.
  template <typename Parser>
  auto parse_each(const std::string& flag, const Parser& parser) {
    std::vector<std::remove_cvref_t<decltype(*parser(std::string_view()))>> parsed;
    if (!has(flag)) return parsed;
    for (const std::string& value : values_.at(flag)) {
      if (auto result = parser(value)) {
        parsed.push_back(*std::move(result));
      } else {
        refuse(flag, result.error().message);
      }
    }
    return parsed;
  }

  template <typename Parser>
  auto parse(const std::string& flag, const Parser& parser) {
    auto parsed = parse_each(flag, parser);
    return parsed.empty() ? std::nullopt : std::optional(std::move(parsed.back()));
  }

  void refuse(std::string_view flag, std::string_view why);
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

 private:
  std::map<std::string, std::vector<std::string>> values_;
  std::optional<Error> error_;
};

Result<Duration> parse_duration_within(std::string_view text, Duration least, Duration most);

}  // namespace gslb
