#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/diagnostics.h"
#include "base/result.h"
#include "base/time.h"

// Strict, typed reading of the YAML files that people write. A read that fails reports why and
// yields nothing, so the caller takes its default and goes on, and one pass finds every mistake:
//
//   YamlFields fields = value.fields();
//   timing.interval = fields["interval"].duration(10ms, 1h).value_or(timing.interval);
namespace gslb::config {

struct YamlNode;
struct YamlTree;
struct YamlContext;
struct YamlEntry;
class YamlFields;

// Where a value was written, for messages about it once the file has been read.
struct Origin {
  SourceLocation where;
  std::string path;  // As in "services.app.example.com.endpoints[0].region".

  void error(Diagnostics& diagnostics, std::string_view message) const;
  void warning(Diagnostics& diagnostics, std::string_view message) const;
};

// A value in a document, or the absence of one: every read of that yields nothing, silently.
class YamlValue {
 public:
  YamlValue(YamlContext& context, const YamlNode* node, const YamlNode& mark, std::string path);

  explicit operator bool() const { return node_ != nullptr; }
  [[nodiscard]] bool is_map() const;
  // A key with nothing after it.
  [[nodiscard]] bool is_null() const;

  // Quotes make no difference to any of these, and the bounds are inclusive.
  [[nodiscard]] std::optional<std::string> text() const;
  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] std::optional<int64_t> integer(int64_t least, int64_t most) const;
  [[nodiscard]] std::optional<double> number(double least, double most) const;
  [[nodiscard]] std::optional<double> positive_number() const;
  [[nodiscard]] std::optional<Duration> duration(Duration least, Duration most) const;
  // A path, made relative to the document's folder.
  [[nodiscard]] std::optional<std::string> file_path() const;
  // Has `listener` told of each that any value of the document gives from now on.
  void on_file_path(std::function<void(const std::string&)> listener) const;

  // One of the words, in any letter case.
  template <typename T>
  [[nodiscard]] std::optional<T> choice(
      std::initializer_list<std::pair<std::string_view, T>> choices) const {
    return choice_among<T>({choices.begin(), choices.size()});
  }
  template <typename T>
  [[nodiscard]] std::optional<T> choice_among(
      std::span<const std::pair<std::string_view, T>> choices) const {
    std::vector<std::string_view> words;
    for (const auto& each : choices) words.push_back(each.first);
    const auto index = word_index(words);
    return index ? std::optional<T>(choices[*index].second) : std::nullopt;
  }

  // What `parser` makes of the text. It takes a string_view and returns a Result.
  template <typename Parser>
  [[nodiscard]] auto parse(const Parser& parser) const {
    std::optional<std::remove_cvref_t<decltype(*parser(std::string_view()))>> value;
    if (const auto written = word()) {
      auto result = parser(*written);
      if (result) {
        value = std::move(*result);
      } else {
        error(result.error().message);
      }
    }
    return value;
  }

  // A single value counts as a list of one.
  [[nodiscard]] std::vector<YamlValue> items(size_t most) const;
  // The same, for a list that must not be empty.
  [[nodiscard]] std::vector<YamlValue> some_items(size_t most) const;
  // A map whose keys are names that the user chose.
  [[nodiscard]] std::vector<YamlEntry> entries(size_t most) const;
  // A map whose keys are ours.
  [[nodiscard]] YamlFields fields() const;

  void error(std::string_view message) const;
  void warning(std::string_view message) const;
  // Warns, if the value is there, that it "has no effect `when`".
  void has_no_effect(std::string_view when) const;
  // did_you_mean(), but skipped once there are too many errors for this one to be shown.
  [[nodiscard]] std::string suggestion(std::string_view typed,
                                       std::span<const std::string_view> known) const;
  // Of the whole document so far. Compare two counts to learn whether a part was sound.
  [[nodiscard]] size_t error_count() const;
  [[nodiscard]] Origin origin() const;
  // Equal for values with the same texts in the same order.
  [[nodiscard]] uint64_t digest() const;

 private:
  friend class YamlFields;

  // The text without surrounding spaces.
  [[nodiscard]] std::optional<std::string> word() const;
  [[nodiscard]] std::optional<size_t> word_index(std::span<const std::string_view> words) const;
  [[nodiscard]] std::span<const YamlNode> keys_and_values() const;
  [[nodiscard]] bool within(size_t count, size_t most) const;
  [[nodiscard]] YamlValue child(std::string_view key, const YamlNode* node,
                                const YamlNode& mark) const;

  YamlContext* context_;
  const YamlNode* node_;
  const YamlNode* mark_;  // Where messages point: at the key, if the value has one.
  std::string path_;
};

struct YamlEntry {
  YamlValue key;
  YamlValue value;
};

// The keys that were asked for are the known ones: its destructor reports the rest. So ask for
// every key every time, whatever the others hold. Each `key` must outlive this object.
class YamlFields {
 public:
  YamlFields(const YamlFields&) = delete;
  YamlFields& operator=(const YamlFields&) = delete;
  ~YamlFields();

  YamlValue operator[](std::string_view key);
  YamlValue required(std::string_view key);

 private:
  friend class YamlValue;

  explicit YamlFields(YamlValue map);
  void report_unknown(const YamlNode& key);

  YamlValue map_;
  std::span<const YamlNode> written_;
  std::vector<std::string_view> known_;
  std::vector<std::string_view> missing_;
};

// Values are valid only during the call. Top-level keys that start with "x-" are never unknown, so
// that a file has somewhere to define its anchors.
using YamlReader = std::function<void(const YamlValue& root)>;

// Runs `reader` unless the text is malformed, and reports in order of line. True if nothing was
// wrong. `file` is named in messages, and relative paths start from its folder.
bool read_yaml(std::string_view text, const std::string& file, Diagnostics& diagnostics,
               const YamlReader& reader);
bool read_yaml_file(const std::string& file, Diagnostics& diagnostics, const YamlReader& reader);
// For a value that came by the network, whose messages begin with `path`. It can name no file.
bool read_request(YamlTree tree, const std::string& path, Diagnostics& diagnostics,
                  const YamlReader& reader);

// Every key that `reader` accepts, as in "services.*.endpoints[].region". They are found by running
// it on a document that has whatever it is asked for.
std::set<std::string> accepted_keys(const YamlReader& reader);

}  // namespace gslb::config
