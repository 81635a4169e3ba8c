#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "base/text.h"
#include "probes/feed_formats.h"

// A selector, `name{label=~"value"}`, and a sample line, `name{label="value"} 1`, share a parser.
namespace gslb {
namespace {

struct Label {
  std::string_view name;
  std::string_view relation;  // =, !=, =~ or !~
  std::string value;
};

bool take_symbol(std::string_view& text, std::string_view symbol) {
  text = trim(text);
  if (!text.starts_with(symbol)) return false;
  text.remove_prefix(symbol.size());
  return true;
}

std::string_view take_name(std::string_view& text) {
  text = trim(text);
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; };
  const std::string_view name(text.begin(), std::ranges::find_if_not(text, in_name));
  text.remove_prefix(name.size());
  return name;
}

std::string_view take_relation(std::string_view& text) {
  for (const std::string_view relation : {"=~", "!~", "!=", "="}) {
    if (take_symbol(text, relation)) return relation;
  }
  return {};
}

// An unknown escape stands for itself, so that "\d" and "\\d" are the same regular expression.
std::optional<std::string> take_quoted(std::string_view& text) {
  const char quote = take_symbol(text, "\"") ? '"' : '\'';
  if (quote == '\'' && !take_symbol(text, "'")) return std::nullopt;
  std::string value;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == quote) {
      text.remove_prefix(i + 1);
      return value;
    }
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (text[i] == '\\' && (next == 'n' || next == '\\' || next == quote)) {
      value += next == 'n' ? '\n' : next;
      ++i;
    } else {
      value += text[i];
    }
  }
  return std::nullopt;
}

Result<std::vector<Label>> take_labels(std::string_view& text) {
  std::vector<Label> labels;
  if (!take_symbol(text, "{")) return labels;
  while (!take_symbol(text, "}")) {
    const std::string_view name = take_name(text);
    if (name.empty()) return failure(R"(expected the name of a label, or "}}")");
    const std::string_view relation = take_relation(text);
    if (relation.empty()) return failure("expected =, !=, =~ or !~ after the name of a label");
    std::optional<std::string> value = take_quoted(text);
    if (!value) return failure("the value of a label must be in quotes");
    labels.push_back({name, relation, *std::move(value)});
    if (!take_symbol(text, ",") && !text.starts_with('}')) {
      return failure(R"(expected "," or "}}" after the value of a label)");
    }
  }
  return labels;
}

struct Matcher {
  Label label;
  std::unique_ptr<RE2> pattern;  // For =~ and !~.

  // As in PromQL, a pattern must match the whole value, and an absent label is an empty one.
  [[nodiscard]] bool accepts(const std::vector<Label>& labels) const {
    const auto found = std::ranges::find(labels, label.name, &Label::name);
    const std::string value = found == labels.end() ? "" : found->value;
    const bool matches = pattern ? RE2::FullMatch(value, *pattern) : value == label.value;
    return matches != label.relation.starts_with('!');
  }
};

// Refers to the text that it was parsed from.
struct Selector {
  std::string_view metric;
  std::vector<Matcher> matchers;
};

Result<Selector> parse_selector(std::string_view text) {
  Selector selector{.metric = take_name(text)};
  Result<std::vector<Label>> labels = take_labels(text);
  if (!labels) return labels.error();
  if (selector.metric.empty() || !trim(text).empty()) {
    return failure(R"(expected a metric and optional labels, as in requests_total{{code=~"5.."}})");
  }
  for (Label& label : *labels) {
    std::unique_ptr<RE2> pattern;
    if (label.relation.ends_with('~')) {
      pattern = std::make_unique<RE2>(label.value, RE2::Quiet);
      if (!pattern->ok()) return failure("bad regular expression: {}", pattern->error());
    }
    selector.matchers.push_back({std::move(label), std::move(pattern)});
  }
  return selector;
}

// `rest` is a sample line of the selector's metric, less the name.
Status collect_sample(const Selector& selector, std::string_view rest, Series& series) {
  const std::string_view whole = rest;
  const Result<std::vector<Label>> labels = take_labels(rest);
  if (!labels) return labels.error();
  const auto accepts = [&](const Matcher& matcher) { return matcher.accepts(*labels); };
  if (!std::ranges::all_of(selector.matchers, accepts)) return {};

  const std::string key(trim(whole.substr(0, whole.size() - rest.size())));
  rest = trim(rest);
  // A timestamp or an exemplar may follow the value.
  series[key] = to_sample(rest.substr(0, rest.find_first_of(" \t")));
  return {};
}

}  // namespace

Result<Scrape> scrape_prometheus(std::string_view body, std::span<const std::string> fields) {
  std::vector<Selector> selectors;
  for (const std::string& field : fields) {
    Result<Selector> selector = parse_selector(field);
    if (!selector) return failure("{}: {}", field, selector.error().message);
    selectors.push_back(*std::move(selector));
  }
  Scrape scrape{.fields = std::vector<Series>(fields.size())};
  for (int number = 1; !body.empty(); ++number) {
    std::string_view line = take_feed_line(body);
    const std::string_view metric = take_name(line);
    for (size_t i = 0; i < selectors.size(); ++i) {
      if (metric != selectors[i].metric) continue;
      const Status collected = collect_sample(selectors[i], line, scrape.fields[i]);
      if (!collected) return failure("line {}: {}", number, collected.error().message);
    }
  }
  return scrape;
}

Status validate_prometheus_field(std::string_view field) {
  const Result<Selector> selector = parse_selector(field);
  if (!selector) return selector.error();
  return {};
}

}  // namespace gslb
