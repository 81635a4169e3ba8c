#include "server/sources/config/yaml_tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <istream>
#include <span>
#include <unordered_map>

#include "base/text.h"
#include "server/sources/config/yaml_count.h"
#include "server/sources/config/yaml_source.h"

namespace gslb::config {
namespace {

using NodeKind = YamlNode::Kind;

// yaml-cpp holds back every token of what might yet prove to be a key, at up to 250 bytes for each
// byte of text. So the text is handed over a piece at a time, and cut off if no value comes of it.
class RationedInput : public std::streambuf {
 public:
  explicit RationedInput(std::string_view text) : rest_(text) {
    // A document written as JSON might be such a key, unless it follows this marker.
    if (text.starts_with('{')) marker_length_ = offer("--- ");
  }

  void renew() { spent_ = 0; }
  [[nodiscard]] bool cut_off() const { return cut_off_; }

  [[nodiscard]] TextPosition position(const YAML::Mark& mark) const {
    return {mark.line + 1, mark.column + 1 - (mark.line == 0 ? marker_length_ : 0)};
  }

 private:
  static constexpr size_t kLongestPiece = 4096;

  int offer(std::string_view piece) {
    piece_ = piece;
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return static_cast<int>(piece.size());
  }

  int_type underflow() override {
    cut_off_ = cut_off_ || spent_ > kMaxYamlLookahead;
    if (cut_off_ || rest_.empty()) return traits_type::eof();
    const bool starts_line = piece_.empty() || piece_.back() == '\n';
    std::string_view piece = rest_.substr(0, kLongestPiece);
    // yaml-cpp reads the first few bytes and puts them back, which works only within one piece.
    if (!piece_.empty()) piece = piece.substr(0, std::min(piece.find('\n'), piece.size()) + 1);
    if (!starts_line || !trim(piece).starts_with('#')) spent_ += trim(piece).size();
    rest_.remove_prefix(offer(piece));
    return traits_type::to_int_type(piece_.front());
  }

  std::string_view rest_;
  std::string piece_;
  int marker_length_ = 0;
  size_t spent_ = 0;
  bool cut_off_ = false;
};

YamlFault too_many_values(TextPosition where) {
  return {where,
          fmt::format("with its aliases written out, the file is over the limit of {} values",
                      kMaxYamlValues)};
}

// Builds the tree from yaml-cpp's events. Throwing a YamlFault is the only way to stop its parser.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const YamlSource& source, const std::string& file, Diagnostics& diagnostics)
      : source_(source), input_(source.text()), file_(file), diagnostics_(diagnostics) {}

  YamlTree build() {
    const YamlCount least = count_yaml_values(source_.text(), kMaxYamlValues);
    if (least.values > kMaxYamlValues) throw too_many_values(source_.position(least.end));
    // Growing would hold two copies at once, while room that is never written to costs nothing.
    tree_.nodes.reserve(least.values + least.values / 2);
    tree_.texts.reserve(source_.text().size());
    try {
      std::istream stream(&input_);
      YAML::Parser parser(stream);
      parser.HandleNextDocument(*this);
      // A last "---" with nothing after it is harmless. Stray commas yield empty documents for
      // ever.
      finished_ = true;
      if (parser.HandleNextDocument(*this) && parser) throw text_after_end();
    } catch (const YAML::Exception& error) {
      if (!input_.cut_off()) throw explain(error);
    }
    if (!input_.cut_off()) return std::move(tree_);
    throw too_long();
  }

 private:
  // A node, and how much it would hold with its aliases written out.
  struct Measured {
    YamlNode node;
    size_t values = 0;
    size_t depth = 0;
  };
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    size_t first_child;  // In pending_.
    size_t values_before;
    size_t depth_inside = 0;
  };
  using KeyIndex = std::unordered_map<std::string_view, YamlNode>;

  void OnDocumentStart(const YAML::Mark& mark) override { document_ = input_.position(mark); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (finished_) return;
    begin(NodeKind::kNull, mark, "", anchor);
    end();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    constexpr size_t kBytesPerValue = 64;
    begin(NodeKind::kScalar, mark, tag, anchor);
    keep_text(value, open_.back().node);
    const bool is_plain = tag == "?";
    if (auto fault = is_plain ? std::nullopt : source_.runaway_quote(latest_)) {
      throw YamlFault(std::move(*fault));
    }
    count(value.size() / kBytesPerValue);
    end();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    arrive(mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YamlFault{latest_, "this alias is inside its own anchor"};
    count(found->second.values);
    attach(found->second);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(NodeKind::kList, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(NodeKind::kMap, mark, tag, anchor);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override {
    if (!has_few_plain_keys()) settle_keys();
    end();
  }

  void arrive(const YAML::Mark& mark) {
    if (finished_) throw text_after_end();
    latest_ = input_.position(mark);
    if (input_.cut_off()) throw too_long();
    input_.renew();
  }

  void begin(NodeKind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    arrive(mark);
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      throw YamlFault{latest_,
                      "tags such as !include are not supported; put a value that starts "
                      "with ! in quotes"};
    }
    check_depth(1);
    const YamlNode node{.line = latest_.line, .column = latest_.column, .kind = kind};
    open_.push_back(
        {.node = node, .anchor = anchor, .first_child = pending_.size(), .values_before = values_});
    count(1);
  }

  // Most texts are keys and names that came a moment ago, and those are not stored again.
  void keep_text(std::string_view text, YamlNode& scalar) {
    YamlNode& recent = recent_[std::hash<std::string_view>()(text) % recent_.size()];
    scalar.size = text.size();
    if (tree_.text(recent) == text) {
      scalar.first = recent.first;
      return;
    }
    scalar.first = tree_.texts.size();
    tree_.texts += text;
    recent = scalar;
  }

  // Of the innermost open node.
  [[nodiscard]] std::span<const YamlNode> children_so_far() const {
    return std::span(pending_).subspan(open_.back().first_child);
  }

  void end() {
    Open closed = open_.back();
    if (const auto children = children_so_far(); !children.empty()) {
      closed.node.first = tree_.nodes.size();
      closed.node.size = children.size();
      tree_.nodes.insert(tree_.nodes.end(), children.begin(), children.end());
      pending_.resize(closed.first_child);
    }
    open_.pop_back();
    const Measured measured{closed.node, values_ - closed.values_before, closed.depth_inside + 1};
    if (closed.anchor != YAML::NullAnchor) anchors_[closed.anchor] = measured;
    attach(measured);
  }

  void attach(const Measured& child) {
    if (open_.empty()) {
      tree_.root = child.node;
      return;
    }
    check_depth(child.depth);
    Open& parent = open_.back();
    const bool is_key = parent.node.kind == NodeKind::kMap && children_so_far().size() % 2 == 0;
    if (is_key && child.node.kind != NodeKind::kScalar) {
      throw blame({child.node.line, child.node.column},
                  "a key must be plain text; put it in quotes if it is meant as written");
    }
    parent.depth_inside = std::max(parent.depth_inside, child.depth);
    pending_.push_back(child.node);
  }

  void check_depth(size_t further) const {
    if (open_.size() + further <= kMaxYamlDepth) return;
    throw YamlFault{latest_, fmt::format("nested deeper than the limit of {}", kMaxYamlDepth)};
  }

  void count(size_t values) {
    values_ += values;
    if (values_ > kMaxYamlValues) throw too_many_values(latest_);
  }

  // As nearly every map has, and then it needs no index.
  [[nodiscard]] bool has_few_plain_keys() const {
    constexpr size_t kFewKeys = 12;
    const auto written = children_so_far();
    if (written.size() > 2 * kFewKeys) return false;
    for (size_t i = 0; i < written.size(); i += 2) {
      const std::string_view key = tree_.text(written[i]);
      if (key == "<<") return false;
      for (size_t earlier = 0; earlier < i; earlier += 2) {
        if (tree_.text(written[earlier]) == key) return false;
      }
    }
    return true;
  }

  // Drops duplicate keys, and replaces `<<` with the keys that it brings and the map lacks.
  void settle_keys() {
    const std::vector<YamlNode> written(children_so_far().begin(), children_so_far().end());
    pending_.resize(open_.back().first_child);
    const YamlNode* merged = nullptr;
    KeyIndex keys;
    for (size_t i = 0; i < written.size(); i += 2) {
      const YamlNode& key = written[i];
      const std::string_view text = tree_.text(key);
      if (const auto [first, is_new] = keys.emplace(text, key); !is_new) {
        report(key, fmt::format("duplicate key \"{}\"; the first is on line {}", text,
                                first->second.line));
      } else if (text == "<<") {
        merged = &written[i + 1];
      } else {
        pending_.insert(pending_.end(), {key, written[i + 1]});
      }
    }
    if (merged == nullptr) return;
    for (const YamlNode& from :
         merged->kind == NodeKind::kList ? tree_.children(*merged) : std::span(merged, 1)) {
      merge(from, keys);
    }
  }

  void merge(const YamlNode& from, KeyIndex& keys) {
    if (from.kind != NodeKind::kMap) {
      report(keys.at("<<"), "<< needs a map or a list of maps, as in <<: *defaults");
      return;
    }
    const auto brought = tree_.children(from);
    for (size_t i = 0; i < brought.size(); i += 2) {
      if (!keys.emplace(tree_.text(brought[i]), brought[i]).second) continue;
      pending_.insert(pending_.end(), {brought[i], brought[i + 1]});
    }
  }

  // An error in the innermost open map.
  void report(const YamlNode& key, const std::string& message) {
    std::string path;
    for (size_t level = 0; level + 1 < open_.size(); ++level) {
      const size_t end = open_[level + 1].first_child;
      const size_t children = end - open_[level].first_child;
      if (open_[level].node.kind == NodeKind::kList) {
        path += fmt::format("[{}]", children);
      } else if (children > 0) {
        if (!path.empty()) path += '.';
        path += tree_.text(pending_[end - 1]).substr(0, kLongestKeyShown);
      }
    }
    diagnostics_.error({file_, key.line, key.column},
                       path.empty() ? message : path + ": " + message);
  }

  [[nodiscard]] YamlFault blame(TextPosition where, std::string otherwise) const {
    return source_.likely_cause(where, latest_.line)
        .value_or(YamlFault{where, std::move(otherwise)});
  }

  [[nodiscard]] YamlFault too_long() const {
    return {latest_, fmt::format("the value here is over the limit of {} KiB; look for a quote or "
                                 "bracket that is not closed",
                                 kMaxYamlLookahead >> 10)};
  }

  [[nodiscard]] YamlFault text_after_end() const {
    const std::string_view line = source_.line(document_.line);
    if (line.starts_with("---") || source_.line(document_.line - 1).starts_with("...")) {
      return {document_, "a second YAML document starts here; the file must hold only one"};
    }
    if (document_.column < tree_.root.column) {
      return {document_, fmt::format("this line is indented less than line {}; start the outermost "
                                     "keys in the same column",
                                     tree_.root.line)};
    }
    return blame(document_, "unexpected text; check the indentation and brackets up to here");
  }

  [[nodiscard]] YamlFault explain(const YAML::Exception& error) const {
    namespace said = YAML::ErrorMsg;
    const std::string& message = error.msg;
    const TextPosition where = input_.position(error.mark);
    if (!open_.empty() && (message == said::END_OF_SEQ_FLOW || message == said::END_OF_MAP_FLOW)) {
      const YamlNode& unclosed = open_.back().node;
      return blame(where, fmt::format("expected a comma, or the {} that closes the {} on line {}",
                                      unclosed.kind == NodeKind::kList ? ']' : '}',
                                      unclosed.kind == NodeKind::kList ? '[' : '{', unclosed.line));
    }
    const std::pair<std::string_view, std::string_view> rewordings[] = {
        {said::END_OF_MAP, "expected a key in line with those above; check the indentation"},
        {said::END_OF_SEQ, "expected a - in line with those above; check the indentation"},
        {said::BLOCK_ENTRY,
         "unexpected -; start each item of a list on a line of its own, "
         "outside any brackets"},
        {said::MAP_VALUE,
         "unexpected colon; check this line's indentation, put a space after the "
         "colon of each key, and put quotes around a value that holds a colon"},
        {said::FLOW_END, "this bracket closes nothing, or a bracket of the other kind"},
        {said::UNKNOWN_TOKEN, "a value that starts with this character must be in quotes"},
        {said::UNKNOWN_ANCHOR,
         "this alias names no anchor above it; define one with &, or put a "
         "value that starts with * in quotes"},
        {said::INVALID_ESCAPE, "unknown escape; write a backslash twice, or use single quotes"},
    };
    for (const auto& [theirs, ours] : rewordings) {
      if (message.starts_with(theirs)) return blame(where, std::string(ours));
    }
    return blame(where, "not valid YAML: " + message);
  }

  const YamlSource& source_;
  RationedInput input_;
  const std::string& file_;
  Diagnostics& diagnostics_;
  YamlTree tree_;
  std::vector<Open> open_;
  std::vector<YamlNode> pending_;      // The children of each open node, outermost first.
  std::array<YamlNode, 1024> recent_;  // Scalars, by the hash of their text.
  std::unordered_map<YAML::anchor_t, Measured> anchors_;
  size_t values_ = 0;
  TextPosition document_;
  TextPosition latest_{1, 1};
  bool finished_ = false;  // The first document has been read.
};

std::optional<YamlFault> first_fault(const YamlSource& source) {
  if (static_cast<size_t>(source.line_count()) <= kMaxYamlLines)
    return source.invisible_character();
  return YamlFault{{}, fmt::format("the file is over the limit of {} lines", kMaxYamlLines)};
}

}  // namespace

std::optional<YamlTree> parse_yaml(std::string_view text, const std::string& file,
                                   Diagnostics& diagnostics) {
  const auto source = YamlSource::decode(text);
  std::optional<YamlFault> fault =
      source ? first_fault(*source) : YamlFault{{}, source.error().message};
  try {
    if (!fault) return TreeBuilder(*source, file, diagnostics).build();
  } catch (const YamlFault& thrown) {
    fault = thrown;
  }
  diagnostics.error({file, fault->where.line, fault->where.column}, fault->message);
  return std::nullopt;
}

}  // namespace gslb::config
