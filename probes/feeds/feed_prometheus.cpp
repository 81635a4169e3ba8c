#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "base/hash.h"
#include "base/text.h"
#include "probes/feeds/feed_formats.h"

// A selector, `name{label=~"value"}`, and a sample line, `name{label="value"} 1`, share a parser.
// Since Prometheus 3 any name may be in quotes, and a metric's then stands among its labels:
// `{"a.name", "a.label"="value"} 1`.
namespace gslb::probes {
namespace {

constexpr std::string_view kMetricLabel = "__name__";

struct Label {
  std::string name;
  std::string_view relation;  // =, !=, =~ or !~
  std::string value;
};

// A metric and its labels, or as much of them as came before a mistake.
struct SeriesName {
  std::string metric;
  std::vector<Label> labels;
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

Status take_label(std::string_view& text, SeriesName& series) {
  const std::string_view bare = take_name(text);
  std::string name = bare.empty() ? take_quoted(text).value_or("") : std::string(bare);
  if (name.empty()) return failure(R"(expected the name of a label, or "}}")");
  const std::string_view relation = take_relation(text);
  if (relation.empty() && bare.empty() && series.metric.empty()) {
    series.metric = std::move(name);
    return {};
  }
  if (relation.empty()) return failure("expected =, !=, =~ or !~ after the name of a label");
  std::optional<std::string> value = take_quoted(text);
  if (!value) return failure("the value of a label must be in quotes");
  if (name == kMetricLabel && relation == "=" && series.metric.empty()) {
    series.metric = *std::move(value);
  } else {
    series.labels.push_back({std::move(name), relation, *std::move(value)});
  }
  return {};
}

Status take_labels(std::string_view& text, SeriesName& series) {
  if (!take_symbol(text, "{")) return {};
  while (!take_symbol(text, "}")) {
    if (Status status = take_label(text, series); !status) return status;
    if (!take_symbol(text, ",") && !text.starts_with('}')) {
      return failure(R"(expected "," or "}}" after the value of a label)");
    }
  }
  return {};
}

// The same however the labels are ordered and quoted.
uint64_t hash_labels(const std::vector<Label>& labels) {
  uint64_t sum = 0;
  for (const Label& label : labels)
    sum += mix(stable_hash(label.name) + 1) ^ stable_hash(label.value);
  return sum;
}

struct Matcher {
  Label label;
  std::unique_ptr<RE2> pattern;  // For =~ and !~.

  // As in PromQL, a pattern must match the whole value, and an absent label is an empty one. Of a
  // series that could be read only in part, a label that was not seen may be anything.
  [[nodiscard]] bool rules_out(const std::vector<Label>& labels, bool are_whole) const {
    const auto found = std::ranges::find(labels, label.name, &Label::name);
    if (found == labels.end() && !are_whole) return false;
    const std::string_view value = found == labels.end() ? std::string_view() : found->value;
    // RE2's type for text depends on its version, and not each is made from a std::string_view.
    const bool matches =
        pattern ? RE2::FullMatch({value.data(), value.size()}, *pattern) : value == label.value;
    return matches == label.relation.starts_with('!');
  }
};

struct Selector {
  std::string metric;
  std::vector<Matcher> matchers;
};

Result<Selector> parse_selector(std::string_view text) {
  SeriesName series{.metric = std::string(take_name(text))};
  if (const Status status = take_labels(text, series); !status) return status.error();
  if (series.metric.empty() || !trim(text).empty()) {
    return failure(R"(expected a metric and optional labels, as in requests_total{{code=~"5.."}} )"
                   R"(or {{"http.requests", "http.code"=~"5.."}})");
  }
  Selector selector{.metric = std::move(series.metric)};
  for (Label& label : series.labels) {
    std::unique_ptr<RE2> pattern;
    if (label.relation.ends_with('~')) {
      pattern = std::make_unique<RE2>(label.value, RE2::Quiet);
      if (!pattern->ok()) return failure("bad regular expression: {}", pattern->error());
    }
    selector.matchers.push_back({std::move(label), std::move(pattern)});
  }
  return selector;
}

class PrometheusScraper final : public LineScraper {
 public:
  explicit PrometheusScraper(std::vector<Selector> selectors)
      : LineScraper(selectors.size()), selectors_(std::move(selectors)) {}

 private:
  // A line that cannot be read is an error only if it might have been selected, since leaving it
  // out would then understate the load.
  Status read_line(std::string_view line) override {
    series_.metric = take_name(line);
    if (!is_worth_reading(line)) return {};
    series_.labels.clear();
    Status whole = take_labels(line, series_);
    line = trim(line);
    for (size_t i = 0; i < selectors_.size(); ++i) {
      const auto rules_out = [&](const Matcher& matcher) {
        return matcher.rules_out(series_.labels, static_cast<bool>(whole));
      };
      if (selectors_[i].metric != series_.metric) continue;
      if (std::ranges::any_of(selectors_[i].matchers, rules_out)) continue;
      if (!whole) return whole;
      // A timestamp or an exemplar may follow the value.
      add(i, {hash_labels(series_.labels), to_sample(line.substr(0, line.find_first_of(" \t")))});
    }
    return {};
  }

  // `rest` follows what has been taken as the metric.
  [[nodiscard]] bool is_worth_reading(std::string_view rest) const {
    if (series_.metric.empty()) return rest.starts_with('{');
    const bool name_goes_on = !rest.empty() && rest[0] != '{' && rest[0] != ' ' && rest[0] != '\t';
    return !name_goes_on &&
           std::ranges::find(selectors_, series_.metric, &Selector::metric) != selectors_.end();
  }

  std::vector<Selector> selectors_;
  SeriesName series_;  // Of the line in hand, and kept for its storage.
};

}  // namespace

Result<std::unique_ptr<Scraper>> prometheus_scraper(std::span<const std::string> fields) {
  std::vector<Selector> selectors;
  for (const std::string& field : fields) {
    Result<Selector> selector = parse_selector(field);
    if (!selector) return failure("{}: {}", field, selector.error().message);
    selectors.push_back(*std::move(selector));
  }
  return std::unique_ptr<Scraper>(std::make_unique<PrometheusScraper>(std::move(selectors)));
}

Status validate_prometheus_field(std::string_view field) {
  const Result<Selector> selector = parse_selector(field);
  if (!selector) return selector.error();
  return {};
}

}  // namespace gslb::probes
