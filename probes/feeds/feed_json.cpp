#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/byte_order_mark.h"
#include "base/clock.h"
#include "probes/feeds/feed_formats.h"

namespace gslb::probes {
namespace {

using Json = nlohmann::json;

constexpr int kMaxJsonDepth = 32;

bool nests_deeper(const Json& value, int levels) {
  if (!value.is_structured()) return false;
  return levels == 0 || std::any_of(value.begin(), value.end(), [&](const Json& inner) {
           return nests_deeper(inner, levels - 1);
         });
}

Result<Json> parse_document(std::string_view body) {
  try {
    Json document = Json::parse(body);
    if (!nests_deeper(document, kMaxJsonDepth)) return document;
    return failure("the JSON is nested more than {} deep", kMaxJsonDepth);
  } catch (const Json::parse_error& error) {
    return failure("not valid JSON at byte {}", error.byte);
  } catch (const Json::out_of_range&) {
    return failure("the JSON holds a number that is out of range");
  }
}

const Json* find_field(const Json& document, const std::string& field) {
  try {
    return field.starts_with('/') ? &document.at(Json::json_pointer(field)) : &document.at(field);
  } catch (const Json::exception&) {
    return nullptr;
  }
}

// Prometheus's query API, among others, writes its numbers as strings.
double json_sample(const Json& value) {
  if (value.is_string()) return to_sample(value.get_ref<const std::string&>());
  return value.is_number() ? value.get<double>() : std::numeric_limits<double>::quiet_NaN();
}

Result<Scrape> scrape_json(std::string_view body, std::span<const std::string> fields) {
  const Result<Json> document = parse_document(body);
  if (!document) return document.error();

  Scrape scrape;
  for (const std::string& field : fields) {
    Series& series = scrape.fields.emplace_back();
    if (const Json* value = find_field(*document, field)) series = {{.value = json_sample(*value)}};
  }
  const auto stamp = document->find("observed_at");
  if (stamp == document->end() || stamp->is_null()) return scrape;
  const Result<Time> time = parse_rfc3339(stamp->is_string() ? stamp->get<std::string>() : "");
  if (!time) return failure("observed_at must be an RFC 3339 time, as in 2030-01-31T12:00:00Z");
  scrape.observed_at = to_steady(*time);
  return scrape;
}

class JsonScraper final : public Scraper {
 public:
  explicit JsonScraper(std::span<const std::string> fields) : fields_(fields) {}

  Status take(std::string_view piece) override {
    body_ += piece;
    return {};
  }
  Result<Scrape> finish() override { return scrape_json(without_byte_order_mark(body_), fields_); }

 private:
  std::span<const std::string> fields_;
  std::string body_;
};

}  // namespace

std::unique_ptr<Scraper> json_scraper(std::span<const std::string> fields) {
  return std::make_unique<JsonScraper>(fields);
}

Status validate_json_field(std::string_view field) {
  if (!field.starts_with('/')) return {};
  try {
    const Json::json_pointer pointer{std::string(field)};
    return {};
  } catch (const Json::parse_error&) {
    return failure(R"(in a JSON pointer, "~" is written "~0" and a "/" within a key "~1")");
  }
}

}  // namespace gslb::probes
