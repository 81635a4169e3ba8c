#include "server/latency/batch.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "geo/latency/sample.h"
#include "server/model/names.h"

namespace gslb::latency {
namespace {

using nlohmann::json;

constexpr const char* kBatchShape =
    R"(the body must be like {"samples": [{"client": "49.36.100.7", "region": "eu", "ms": 23.5}]})";

// One element of `samples`, as it was written.
struct WrittenSample {
  std::string client;
  std::string region;
  std::optional<double> ms;
  bool is_malformed = false;
};

// Reads as it parses, since a tree would take many times the memory of the body.
class BatchReader final : public json::json_sax_t {
 public:
  bool null() override { return other_value(); }
  bool boolean(bool /*value*/) override { return other_value(); }
  bool binary(json::binary_t& /*value*/) override { return other_value(); }
  bool number_integer(int64_t value) override { return number(static_cast<double>(value)); }
  bool number_unsigned(uint64_t value) override { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) override { return number(value); }

  bool string(std::string& value) override {
    if (depth_ != kInSample) return other_value();
    if (key_ == "client") written_.client = value;
    if (key_ == "region") written_.region = value;
    if (key_ == "ms") written_.ms = parse_double(trim(value));
    return true;
  }

  bool key(std::string& name) override {
    if (depth_ == kInBody) return name == "samples";
    key_ = name;
    written_.is_malformed |= name != "client" && name != "region" && name != "ms";
    return true;
  }

  bool start_object(size_t /*size*/) override { return open(depth_ == 0 || depth_ == kInList); }
  bool start_array(size_t /*size*/) override {
    has_list_ |= depth_ == kInBody;
    return open(depth_ == kInBody);
  }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  // The library's message would quote the body, and so perhaps an address.
  bool parse_error(size_t position, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    error_ = fmt::format("the body is not JSON, at byte {}", position);
    return false;
  }

  Result<Batch> finish(bool is_parsed) && {
    if (batch_.is_too_long || (is_parsed && has_list_)) return std::move(batch_);
    return Error{error_};
  }

 private:
  static constexpr int kInBody = 1;
  static constexpr int kInList = 2;
  static constexpr int kInSample = 3;

  bool number(double value) {
    if (depth_ != kInSample) return other_value();
    if (key_ == "ms") written_.ms = value;
    if (key_ == "region") written_.region = fmt::to_string(value);
    return true;
  }

  bool other_value() {
    if (depth_ != kInList) return depth_ > kInList;
    written_.is_malformed = true;
    return end_sample();
  }

  bool open(bool is_expected) {
    written_.is_malformed |= !is_expected;
    return ++depth_ > kInList || is_expected;
  }

  bool close() { return --depth_ != kInList || end_sample(); }

  bool end_sample() {
    batch_.is_too_long = ++count_ > kMaxBatchSamples;
    judge(std::exchange(written_, {}));
    return !batch_.is_too_long;
  }

  void judge(const WrittenSample& written) {
    Outcome& outcome = batch_.outcome;
    if (written.is_malformed) {
      return outcome.skip(Fate::kMalformed,
                          "a sample has client, region and ms alone; its time is when it arrives");
    }
    const std::optional<IpAddress> subnet = geo::parse_client_subnet(written.client);
    if (!subnet) {
      return outcome.skip(Fate::kBadClient, "client must be an IP address, or its /24 or /48");
    }
    if (!written.ms || !geo::is_round_trip(*written.ms)) {
      return outcome.skip(Fate::kBadMs,
                          fmt::format("ms must be a number from 0 to {}", geo::kMostSampleMs));
    }
    Result<std::string> region = model::parse_identifier(trim(written.region));
    if (!region) return outcome.skip(Fate::kUnknownRegion, "region must be the name of a region");
    batch_.samples.push_back({*subnet, *std::move(region), *written.ms});
  }

  Batch batch_;
  WrittenSample written_;
  std::string key_;
  std::string error_ = kBatchShape;
  int depth_ = 0;
  size_t count_ = 0;
  bool has_list_ = false;
};

}  // namespace

void Outcome::skip(Fate why, std::string_view explanation) {
  ++tally[why];
  std::string& example = examples[static_cast<size_t>(why)];
  if (example.empty()) example = explanation;
}

Status Outcome::add_reply(std::string_view text) {
  try {
    const json reply = json::parse(text);
    const uint64_t surplus = reply.at("surplus");
    tally[Fate::kSurplus] += surplus;
    tally[Fate::kKept] += reply.at("accepted").get<uint64_t>() - surplus;
    for (const json& reason : reply.at("reasons")) {
      // One of a later release is no worse than malformed.
      size_t fate = std::ranges::find(kFateNames, reason.value("reason", "")) - kFateNames.begin();
      if (fate == kFateNames.size()) fate = kFirstSkippedFate;
      tally.counts[fate] += reason.at("count").get<uint64_t>();
      if (examples[fate].empty()) examples[fate] = reason.at("example");
    }
    return {};
  } catch (const json::exception& /*error*/) {
    return failure("its reply is not what gslbd sends");
  }
}

std::string Outcome::to_json() const {
  json reasons = json::array();
  uint64_t skipped = 0;
  for (size_t fate = kFirstSkippedFate; fate < kFateNames.size(); ++fate) {
    if (tally.counts[fate] == 0) continue;
    skipped += tally.counts[fate];
    reasons.push_back(
        {{"reason", kFateNames[fate]}, {"count", tally.counts[fate]}, {"example", examples[fate]}});
  }
  const json reply{{"accepted", tally[Fate::kKept] + tally[Fate::kSurplus]},
                   {"surplus", tally[Fate::kSurplus]},
                   {"skipped", skipped},
                   {"reasons", reasons}};
  return reply.dump() + '\n';
}

Result<Batch> parse_batch(std::string_view text) {
  BatchReader reader;
  const bool is_parsed = json::sax_parse(text, &reader);
  return std::move(reader).finish(is_parsed);
}

// The name of a region needs no escaping.
std::string to_json(std::span<const Sample> samples) {
  std::string text = R"({"samples":[)";
  for (const Sample& sample : samples) {
    fmt::format_to(std::back_inserter(text), R"({{"client":"{}","region":"{}","ms":{}}},)",
                   sample.subnet.to_string(), sample.region, sample.ms);
  }
  if (!samples.empty()) text.pop_back();
  return text + "]}";
}

}  // namespace gslb::latency
