#include "server/config/yaml_tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>
#include <span>
#include <unordered_map>

#include "base/text.h"
#include "server/config/yaml_source.h"

namespace gslb {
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

// Builds the tree from yaml-cpp's events. Throwing a YamlFault is the only way to stop its parser.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const YamlSource& source, const std::string& file, Diagnostics& diagnostics)
      : source_(source), input_(source.text()), file_(file), diagnostics_(diagnostics) {}

  YamlTree build() {
    try {
      std::istream stream(&input_);
      YAML::Parser parser(stream);
      if (!parser.HandleNextDocument(*this)) tree_.emplace_back();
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
    const YamlNode* node = nullptr;
    size_t values = 0;
    size_t depth = 0;
  };
  struct Open {
    YamlNode* node;
    YAML::anchor_t anchor;
    size_t values_before;
    size_t depth_inside = 0;
  };
  using KeyIndex = std::unordered_map<std::string_view, const YamlNode*>;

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
    begin(NodeKind::kScalar, mark, tag, anchor).text = value;
    if (auto fault = source_.runaway_quote(latest_)) throw YamlFault(std::move(*fault));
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
    settle_keys(*open_.back().node);
    end();
  }

  void arrive(const YAML::Mark& mark) {
    if (finished_) throw text_after_end();
    latest_ = input_.position(mark);
    if (input_.cut_off()) throw too_long();
    input_.renew();
  }

  YamlNode& begin(NodeKind kind, const YAML::Mark& mark, const std::string& tag,
                  YAML::anchor_t anchor) {
    arrive(mark);
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      throw YamlFault{latest_,
                      "tags such as !include are not supported; put a value that starts "
                      "with ! in quotes"};
    }
    check_depth(1);
    tree_.push_back({.kind = kind, .line = latest_.line, .column = latest_.column});
    open_.push_back({.node = &tree_.back(), .anchor = anchor, .values_before = values_});
    count(1);
    return tree_.back();
  }

  void end() {
    const Open closed = open_.back();
    open_.pop_back();
    const Measured measured{closed.node, values_ - closed.values_before, closed.depth_inside + 1};
    if (closed.anchor != YAML::NullAnchor) anchors_[closed.anchor] = measured;
    attach(measured);
  }

  void attach(const Measured& child) {
    if (open_.empty()) return;
    check_depth(child.depth);
    Open& parent = open_.back();
    const bool is_key =
        parent.node->kind == NodeKind::kMap && parent.node->children.size() % 2 == 0;
    if (is_key && child.node->kind != NodeKind::kScalar) {
      throw blame({child.node->line, child.node->column},
                  "a key must be plain text; put it in quotes if it is meant as written");
    }
    parent.depth_inside = std::max(parent.depth_inside, child.depth);
    parent.node->children.push_back(child.node);
  }

  void check_depth(size_t further) const {
    if (open_.size() + further <= kMaxYamlDepth) return;
    throw YamlFault{latest_, fmt::format("nested deeper than the limit of {}", kMaxYamlDepth)};
  }

  void count(size_t values) {
    values_ += values;
    if (values_ <= kMaxYamlValues) return;
    throw YamlFault{latest_, fmt::format("with its aliases written out, the file is over the limit "
                                         "of {} values",
                                         kMaxYamlValues)};
  }

  // Drops duplicate keys, and replaces `<<` with the keys that it brings and the map lacks.
  void settle_keys(YamlNode& map) {
    const std::vector<const YamlNode*> written = std::exchange(map.children, {});
    const YamlNode* merged = nullptr;
    KeyIndex keys;
    for (size_t i = 0; i < written.size(); i += 2) {
      const YamlNode& key = *written[i];
      if (const auto [first, is_new] = keys.emplace(key.text, &key); !is_new) {
        report(key, fmt::format("duplicate key \"{}\"; the first is on line {}", key.text,
                                first->second->line));
      } else if (key.text == "<<") {
        merged = written[i + 1];
      } else {
        map.children.insert(map.children.end(), {&key, written[i + 1]});
      }
    }
    if (merged == nullptr) return;
    using Nodes = std::span<const YamlNode* const>;
    for (const YamlNode* from :
         merged->kind == NodeKind::kList ? Nodes(merged->children) : Nodes(&merged, 1)) {
      merge(*from, map, keys);
    }
  }

  void merge(const YamlNode& from, YamlNode& into, KeyIndex& keys) {
    if (from.kind != NodeKind::kMap) {
      report(*keys.at("<<"), "<< needs a map or a list of maps, as in <<: *defaults");
      return;
    }
    for (size_t i = 0; i < from.children.size(); i += 2) {
      const YamlNode* key = from.children[i];
      if (!keys.emplace(key->text, key).second) continue;
      into.children.insert(into.children.end(), {key, from.children[i + 1]});
    }
  }

  // An error in the innermost open map.
  void report(const YamlNode& key, const std::string& message) {
    std::string path;
    for (const Open& outer : std::span(open_).first(open_.size() - 1)) {
      const auto& children = outer.node->children;
      if (outer.node->kind == NodeKind::kList) {
        path += fmt::format("[{}]", children.size());
      } else if (!children.empty()) {
        path += (path.empty() ? "" : ".") + children.back()->text.substr(0, kLongestKeyShown);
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
    if (document_.column < tree_.front().column) {
      return {document_, fmt::format("this line is indented less than line {}; start the outermost "
                                     "keys in the same column",
                                     tree_.front().line)};
    }
    return blame(document_, "unexpected text; check the indentation and brackets up to here");
  }

  [[nodiscard]] YamlFault explain(const YAML::Exception& error) const {
    namespace said = YAML::ErrorMsg;
    const std::string& message = error.msg;
    const TextPosition where = input_.position(error.mark);
    if (!open_.empty() && (message == said::END_OF_SEQ_FLOW || message == said::END_OF_MAP_FLOW)) {
      const YamlNode& unclosed = *open_.back().node;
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
  std::unordered_map<YAML::anchor_t, Measured> anchors_;
  size_t values_ = 0;
  TextPosition document_;
  TextPosition latest_{1, 1};
  bool finished_ = false;  // The first document has been read.
};

}  // namespace

std::optional<YamlTree> parse_yaml(std::string_view text, const std::string& file,
                                   Diagnostics& diagnostics) {
  const auto source = YamlSource::decode(text);
  std::optional<YamlFault> fault =
      source ? source->invisible_character() : YamlFault{{}, source.error().message};
  try {
    if (!fault) return TreeBuilder(*source, file, diagnostics).build();
  } catch (const YamlFault& thrown) {
    fault = thrown;
  }
  diagnostics.error({file, fault->where.line, fault->where.column}, fault->message);
  return std::nullopt;
}

}  // namespace gslb
