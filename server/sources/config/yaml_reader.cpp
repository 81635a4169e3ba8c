#include "server/sources/config/yaml_reader.h"

#include <algorithm>
#include <cmath>

#include "base/file.h"
#include "base/flags.h"
#include "base/hash.h"
#include "base/text.h"
#include "server/sources/config/yaml_tree.h"

namespace gslb::config {

struct YamlContext {
  std::string file;
  std::string request_path;  // Only under read_request().
  Diagnostics diagnostics;
  YamlTree tree;
  std::optional<std::set<std::string>> surveyed_keys;  // Only under accepted_keys().
  std::function<void(const std::string&)> on_file_path;
};

namespace {

std::string after_path(const std::string& path, std::string_view message) {
  return path.empty() ? std::string(message) : fmt::format("{}: {}", path, message);
}

// `- 2001:db8::` is a map to YAML, with the key "2001:db8:" and no value.
std::optional<std::string> address_read_as_map(const YamlTree& tree, const YamlNode& node) {
  const auto children = tree.children(node);
  if (node.kind != YamlNode::Kind::kMap || children.size() != 2) return std::nullopt;
  const std::string key(tree.text(children[0]));
  if (!key.ends_with(':') || children[1].kind != YamlNode::Kind::kNull) return std::nullopt;
  return key + ':';
}

std::string list_of_words(std::span<const std::string_view> words) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 == words.size() ? " or " : ", ";
    text += words[i];
  }
  return text;
}

void forward_in_order(const Diagnostics& from, Diagnostics& to) {
  std::vector<Diagnostic> entries = from.entries();
  std::ranges::stable_sort(
      entries, {}, [](const Diagnostic& d) { return std::pair(d.where.line, d.where.column); });
  for (Diagnostic& entry : entries) {
    const auto add =
        entry.severity == Severity::kError ? &Diagnostics::error : &Diagnostics::warning;
    (to.*add)(std::move(entry.where), std::move(entry.message));
  }
  // Those that were only counted there are only counted here.
  for (size_t i = Diagnostics::kMaxKept; i < from.error_count(); ++i) to.error({}, {});
  for (size_t i = Diagnostics::kMaxKept; i < from.warning_count(); ++i) to.warning({}, {});
}

uint64_t digest_of(const YamlTree& tree, const YamlNode& node) {
  uint64_t digest = mix(stable_hash(tree.text(node)) + static_cast<uint64_t>(node.kind));
  for (const YamlNode& child : tree.children(node)) digest = mix(digest) + digest_of(tree, child);
  return digest;
}

bool read_tree(std::optional<YamlTree> tree, YamlContext& context, Diagnostics& diagnostics,
               const YamlReader& reader) {
  if (tree) {
    context.tree = *std::move(tree);
    reader(YamlValue(context, &context.tree.root, context.tree.root, context.request_path));
  }
  forward_in_order(context.diagnostics, diagnostics);
  return context.diagnostics.error_count() == 0;
}

}  // namespace

void Origin::error(Diagnostics& diagnostics, std::string_view message) const {
  diagnostics.error(where, after_path(path, message));
}

void Origin::warning(Diagnostics& diagnostics, std::string_view message) const {
  diagnostics.warning(where, after_path(path, message));
}

YamlValue::YamlValue(YamlContext& context, const YamlNode* node, const YamlNode& mark,
                     std::string path)
    : context_(&context), node_(node), mark_(&mark), path_(std::move(path)) {}

bool YamlValue::is_map() const { return node_ != nullptr && node_->kind == YamlNode::Kind::kMap; }
bool YamlValue::is_null() const { return node_ != nullptr && node_->kind == YamlNode::Kind::kNull; }

std::optional<std::string> YamlValue::text() const {
  if (node_ == nullptr) return std::nullopt;
  if (node_->kind == YamlNode::Kind::kScalar) return std::string(context_->tree.text(*node_));
  if (is_null()) {
    error("needs a value");
  } else if (const auto address = address_read_as_map(context_->tree, *node_)) {
    error(fmt::format("YAML reads a final colon as the end of a key; put it in quotes: \"{}\"",
                      *address));
  } else {
    error(fmt::format("expected a single value, not a {}", is_map() ? "map" : "list"));
  }
  return std::nullopt;
}

std::optional<std::string> YamlValue::word() const {
  const auto written = text();
  return written ? std::optional<std::string>(trim(*written)) : std::nullopt;
}

std::optional<bool> YamlValue::boolean() const {
  return parse([](std::string_view written) -> Result<bool> {
    const std::string lowered = to_lower(written);
    if (lowered == "true" || lowered == "yes" || lowered == "on") return true;
    if (lowered == "false" || lowered == "no" || lowered == "off") return false;
    return failure("\"{}\" is not true or false", written);
  });
}

std::optional<int64_t> YamlValue::integer(int64_t least, int64_t most) const {
  return parse([&](std::string_view written) -> Result<int64_t> {
    constexpr double kLargestExact = 0x1p53;
    const auto value = parse_double(written);
    if (value && *value == std::floor(*value) && std::abs(*value) < kLargestExact) {
      const auto whole = static_cast<int64_t>(*value);
      if (whole >= least && whole <= most) return whole;
    }
    return failure("\"{}\" is not a whole number from {} to {}", written, least, most);
  });
}

std::optional<double> YamlValue::number(double least, double most) const {
  return parse([&](std::string_view written) -> Result<double> {
    const auto value = parse_double(written);
    if (value && *value >= least && *value <= most) return *value;
    return failure("\"{}\" is not a number from {} to {}", written, least, most);
  });
}

std::optional<double> YamlValue::positive_number() const {
  return parse([](std::string_view written) -> Result<double> {
    // Sums and ratios of numbers within these bounds stay finite.
    constexpr double kLeast = 1e-18;
    constexpr double kMost = 1e18;
    const auto value = parse_double(written);
    if (!value || *value <= 0) return failure("\"{}\" is not a number above 0", written);
    if (*value >= kLeast && *value <= kMost) return *value;
    return failure("\"{}\" is not from {} to {}", written, kLeast, kMost);
  });
}

std::optional<Duration> YamlValue::duration(Duration least, Duration most) const {
  return parse(
      [&](std::string_view written) { return parse_duration_within(written, least, most); });
}

std::optional<std::string> YamlValue::file_path() const {
  return parse([&](std::string_view written) -> Result<std::string> {
    if (!context_->request_path.empty()) {
      return failure("cannot name a file of the server, since it is written through the API");
    }
    if (written.empty() || written != escape_controls(written)) {
      return failure("\"{}\" is not the name of a file", written);
    }
    std::string path = path_beside(context_->file, written);
    if (context_->on_file_path) context_->on_file_path(path);
    return path;
  });
}

void YamlValue::on_file_path(std::function<void(const std::string&)> listener) const {
  context_->on_file_path = std::move(listener);
}

std::optional<size_t> YamlValue::word_index(std::span<const std::string_view> words) const {
  return parse([&](std::string_view written) -> Result<size_t> {
    for (size_t i = 0; i < words.size(); ++i) {
      if (equal_ignoring_case(written, words[i])) return i;
    }
    return failure("\"{}\" is not {}{}", written, list_of_words(words), suggestion(written, words));
  });
}

std::vector<YamlValue> YamlValue::items(size_t most) const {
  if (node_ == nullptr || is_null()) return {};
  if (context_->surveyed_keys) return {YamlValue(*context_, node_, *mark_, path_ + "[]")};
  if (node_->kind != YamlNode::Kind::kList) return {*this};
  std::vector<YamlValue> values;
  if (!within(node_->size, most)) return values;
  values.reserve(node_->size);
  for (const YamlNode& item : context_->tree.children(*node_)) {
    values.emplace_back(*context_, &item, item, fmt::format("{}[{}]", path_, values.size()));
  }
  return values;
}

std::vector<YamlValue> YamlValue::some_items(size_t most) const {
  const size_t errors_before = error_count();
  std::vector<YamlValue> values = items(most);
  if (node_ != nullptr && values.empty() && error_count() == errors_before) {
    error("the list must not be empty");
  }
  return values;
}

std::vector<YamlEntry> YamlValue::entries(size_t most) const {
  if (context_->surveyed_keys) return {{*this, child("*", node_, *mark_)}};
  const auto written = keys_and_values();
  std::vector<YamlEntry> found;
  if (!within(written.size() / 2, most)) return found;
  found.reserve(written.size() / 2);
  for (size_t i = 0; i < written.size(); i += 2) {
    const YamlNode& key = written[i];
    found.push_back({YamlValue(*context_, &key, key, path_),
                     child(context_->tree.text(key), &written[i + 1], key)});
  }
  return found;
}

YamlFields YamlValue::fields() const { return YamlFields(*this); }

std::span<const YamlNode> YamlValue::keys_and_values() const {
  if (is_map()) return context_->tree.children(*node_);
  if (node_ == nullptr || is_null()) return {};
  // The text is not repeated, since it may be a header with a secret in it.
  if (node_->kind == YamlNode::Kind::kList) {
    error("expected keys with values, not a list");
  } else if (context_->tree.text(*node_).find(':') != std::string_view::npos) {
    error("expected keys with values, not a single value; a key's colon needs a space after it");
  } else {
    error("expected keys with values, not a single value");
  }
  return {};
}

bool YamlValue::within(size_t count, size_t most) const {
  if (count > most) error(fmt::format("has {} entries; the limit is {}", count, most));
  return count <= most;
}

YamlValue YamlValue::child(std::string_view key, const YamlNode* node, const YamlNode& mark) const {
  key = key.substr(0, kLongestKeyShown);
  std::string path;
  path.reserve(path_.size() + 1 + key.size());
  path.append(path_).append(path_.empty() ? "" : ".").append(key);
  return {*context_, node, mark, std::move(path)};
}

void YamlValue::error(std::string_view message) const {
  origin().error(context_->diagnostics, message);
}

void YamlValue::warning(std::string_view message) const {
  origin().warning(context_->diagnostics, message);
}

void YamlValue::has_no_effect(std::string_view when) const {
  if (node_ != nullptr) warning(fmt::format("has no effect {}", when));
}

std::string YamlValue::suggestion(std::string_view typed,
                                  std::span<const std::string_view> known) const {
  return error_count() < Diagnostics::kMaxKept ? did_you_mean(typed, known) : std::string();
}

size_t YamlValue::error_count() const { return context_->diagnostics.error_count(); }

Origin YamlValue::origin() const { return {{context_->file, mark_->line, mark_->column}, path_}; }

uint64_t YamlValue::digest() const {
  return node_ != nullptr ? digest_of(context_->tree, *node_) : 0;
}

YamlFields::YamlFields(YamlValue map) : map_(std::move(map)), written_(map_.keys_and_values()) {
  constexpr size_t kUsualKeys = 16;
  known_.reserve(kUsualKeys);
}

YamlFields::~YamlFields() {
  for (size_t i = 0; i < written_.size(); i += 2) {
    const std::string_view key = map_.context_->tree.text(written_[i]);
    const bool holds_anchors = map_.path_.empty() && key.starts_with("x-");
    if (!holds_anchors && std::ranges::find(known_, key) == known_.end())
      report_unknown(written_[i]);
  }
  if (!map_.is_map() && !map_.is_null()) return;
  for (const std::string_view key : missing_) map_.error(fmt::format("\"{}\" is required", key));
}

void YamlFields::report_unknown(const YamlNode& key) {
  const std::string_view text = map_.context_->tree.text(key);
  // `{ttl:30}` is one key to YAML. What follows the colon may be a secret.
  const std::string_view typed = text.substr(0, text.find(':'));
  const std::string hint =
      typed.size() < text.size() ? "; put a space after the colon" : map_.suggestion(typed, known_);
  YamlValue(*map_.context_, &key, key, map_.path_)
      .error(fmt::format("unknown key \"{}\"{}", text.substr(0, typed.size() + 1), hint));
  // A misspelt key is one mistake, not two.
  std::erase_if(missing_, [&](std::string_view wanted) {
    return !map_.suggestion(typed, std::span(&wanted, 1)).empty();
  });
}

YamlValue YamlFields::operator[](std::string_view key) {
  known_.push_back(key);
  if (auto& surveyed = map_.context_->surveyed_keys) {
    YamlValue value = map_.child(key, map_.node_, *map_.mark_);
    surveyed->insert(value.path_);
    return value;
  }
  for (size_t i = 0; i < written_.size(); i += 2) {
    if (map_.context_->tree.text(written_[i]) == key)
      return map_.child(key, &written_[i + 1], written_[i]);
  }
  return map_.child(key, nullptr, *map_.mark_);
}

YamlValue YamlFields::required(std::string_view key) {
  YamlValue value = (*this)[key];
  if (!value) missing_.push_back(key);
  return value;
}

bool read_yaml(std::string_view text, const std::string& file, Diagnostics& diagnostics,
               const YamlReader& reader) {
  YamlContext context{.file = file};
  return read_tree(parse_yaml(text, file, context.diagnostics), context, diagnostics, reader);
}

bool read_yaml_file(const std::string& file, Diagnostics& diagnostics, const YamlReader& reader) {
  YamlContext context{.file = file};
  std::optional<YamlTree> tree;
  // The text is let go before the reader builds anything.
  if (const auto text = read_file(file, kMaxYamlBytes)) {
    tree = parse_yaml(*text, file, context.diagnostics);
  } else {
    context.diagnostics.error({}, text.error().message);
  }
  return read_tree(std::move(tree), context, diagnostics, reader);
}

bool read_request(YamlTree tree, const std::string& path, Diagnostics& diagnostics,
                  const YamlReader& reader) {
  CHECK(!path.empty());
  YamlContext context{.request_path = path};
  return read_tree(std::move(tree), context, diagnostics, reader);
}

std::set<std::string> accepted_keys(const YamlReader& reader) {
  YamlContext context{.surveyed_keys = std::set<std::string>()};
  const YamlNode anything{.kind = YamlNode::Kind::kMap};
  reader(YamlValue(context, &anything, anything, ""));
  return std::move(*context.surveyed_keys);
}

}  // namespace gslb::config
