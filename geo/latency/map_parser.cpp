#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>

#include "base/byte_order_mark.h"
#include "base/text.h"
#include "geo/address_bits.h"
#include "geo/latency/map.h"
#include "geo/latency/sample.h"
#include "geo/latency/text_lines.h"

namespace gslb::geo {
namespace {

constexpr size_t kLongestMapLine = 1 << 17;
constexpr size_t kLongestMapWord = 300;

using Words = std::span<const std::string_view>;

// A spreadsheet's separators and quotes count as spaces.
std::vector<std::string_view> words_of(std::string_view text) {
  const auto separates = [](char c) {
    return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '"';
  };
  std::vector<std::string_view> words;
  for (;;) {
    take_before(text, std::not_fn(separates));
    if (text.empty()) return words;
    words.push_back(take_before(text, separates));
  }
}

// People write "KZ: dublin".
std::string_view without_colon(std::string_view word) {
  if (word.ends_with(':') && !word.ends_with("::")) word.remove_suffix(1);
  return word;
}

bool is_region_name(std::string_view name) {
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= kLongestMapWord && std::ranges::all_of(name, is_allowed);
}

Result<Prefix> parse_map_network(std::string_view word) {
  auto network = Prefix::parse(word);
  if (!network) return network.error();
  if (without_carrier(network->address) != network->address) {
    return failure("{} has IPv4 addresses inside it; write their IPv4 network", cited(word));
  }
  if (network->length > subnet_length(network->address.family())) {
    return failure("{} is finer than a map can be; write {}, or use a rule under geo.networks",
                   cited(word), subnet_of(network->address).to_string());
  }
  return network;
}

Result<Country> parse_map_country(std::string_view word) {
  if (equal_ignoring_case(word, LatencyMap::kNoCountry)) return Country();
  if (const auto country = parse_country(word)) return *country;
  if (equal_ignoring_case(word, "UK")) return failure("the United Kingdom's code is GB");
  return failure("{} is neither a country such as DE nor a network such as 10.1.0.0/16",
                 cited(word));
}

class MapParser {
 public:
  MapParser(const std::string& file, std::span<const std::string> configured,
            Diagnostics& diagnostics)
      : file_(file), configured_(configured.begin(), configured.end()), diagnostics_(diagnostics) {}

  std::optional<LatencyMap> parse(std::string_view text) && {
    if (is_marked_utf16(text)) return refuse(kUtf16Advice);
    if (text.size() > LatencyMap::kMaxBytes) {
      return refuse(fmt::format("a map can have at most {} MiB", LatencyMap::kMaxBytes >> 20));
    }
    for (text = without_byte_order_mark(text); !text.empty();) {
      ++line_;
      if (const Status read = read_line(take_line(text)); !read) {
        refuse(read.error().message);
        // Without a version that we know, the rest could mean anything.
        if (!has_version_ || errors_ == Diagnostics::kMaxKept) return std::nullopt;
      }
      if (map_.entries.size() > LatencyMap::kMaxEntries) {
        return refuse(fmt::format("a map can have at most {} entries", LatencyMap::kMaxEntries));
      }
    }
    if (!has_version_)
      return refuse("it is empty; a map with no entries is the line \"version 1\"");
    if (!map_.lists_all_regions) sort_regions();
    sort_entries();
    if (errors_ > 0) return std::nullopt;
    return std::move(map_);
  }

 private:
  std::nullopt_t refuse(std::string message) {
    ++errors_;
    diagnostics_.error({file_, line_}, std::move(message));
    return std::nullopt;
  }

  Status read_line(std::string_view written) {
    written = written.substr(0, written.find('#'));
    if (written.size() > kLongestMapLine) return failure("the line is too long");
    const std::string plain = with_plain_spaces(written);
    const std::string_view line = plain;
    const size_t bar = std::min(line.find('|'), line.size());
    const std::vector<std::string_view> words = words_of(line.substr(0, bar));
    if (words.empty()) return bar == line.size() ? Status() : failure("\"|\" follows no entry");
    if (words.front().size() > kLongestMapWord) return failure("{} is too long", cited(words[0]));

    const std::string keyword = to_lower(without_colon(words.front()));
    const Words rest = Words(words).subspan(1);
    if (keyword == "version") return read_version(rest);
    if (!has_version_) return failure("a latency map must begin with the line \"version 1\"");
    if (keyword == "built") return read_built(rest);
    if (keyword == "regions") return read_regions(rest);

    MapEntry entry;
    Status read = read_entry(words, entry);
    if (read && bar < line.size()) read = read_evidence(words_of(line.substr(bar + 1)), entry);
    if (!read) return read;
    map_.entries.push_back(std::move(entry));
    lines_.push_back(line_);
    return {};
  }

  Status read_version(Words words) {
    if (words.size() != 1 || parse_unsigned(words[0]) != uint64_t{LatencyMap::kVersion}) {
      has_version_ = false;
      return failure("this gslbd reads only maps of \"version {}\"", LatencyMap::kVersion);
    }
    has_version_ = true;
    return {};
  }

  Status read_built(Words words) {
    const auto time = parse_rfc3339(words.size() == 1 ? words[0] : "");
    if (!time) return failure("\"built\" needs a time such as 2030-01-31T12:00:00Z");
    map_.built = *time;
    return {};
  }

  Status read_regions(Words words) {
    if (map_.lists_all_regions || !map_.regions.empty()) {
      return failure("\"regions\" can come only once, before the entries");
    }
    for (const std::string_view word : words) {
      if (const auto region = region_named(word); !region) return region.error();
    }
    map_.lists_all_regions = true;
    return {};
  }

  Result<MapRegion> region_named(std::string_view word) {
    std::string name = to_lower(word);
    if (const auto known = numbers_.find(name); known != numbers_.end()) return known->second;
    if (!is_region_name(name)) return failure("{} cannot be the name of a region", cited(word));
    if (map_.lists_all_regions) return failure("add {} to the line \"regions\"", cited(word));
    if (map_.regions.size() == LatencyMap::kMaxRegions) {
      return failure("a map can name at most {} regions", LatencyMap::kMaxRegions);
    }
    if (std::ranges::count(configured_, name) == 0) {
      diagnostics_.warning({file_, line_},
                           fmt::format("there is no region {}, so it is ignored{}", cited(name),
                                       did_you_mean(name, configured_)));
    }
    const auto number = static_cast<MapRegion>(map_.regions.size());
    map_.regions.push_back(name);
    return numbers_[std::move(name)] = number;
  }

  Status read_entry(Words words, MapEntry& entry) {
    const std::string_view first = without_colon(words.front());
    if (first.find_first_of("./:") != std::string_view::npos) {
      const auto network = parse_map_network(first);
      if (!network) return network.error();
      entry.clients.network = *network;
    } else {
      const auto country = parse_map_country(first);
      if (!country) return country.error();
      entry.clients.country = *country;
    }
    for (const std::string_view word : words.subspan(1)) {
      if (word == ":") continue;
      Status read = word.find('=') != std::string_view::npos
                        ? read_condition(without_colon(word), entry.clients)
                        : read_place(word, entry.order);
      if (!read) return read;
    }
    if (entry.order.empty()) return failure("{} needs its regions, the best first", cited(first));
    return {};
  }

  Status read_place(std::string_view word, std::vector<MapRegion>& order) {
    const auto region = region_named(word);
    if (!region) return region.error();
    if (std::ranges::count(order, *region) > 0) return failure("{} is listed twice", cited(word));
    order.push_back(*region);
    return {};
  }

  Status read_condition(std::string_view word, MapClients& clients) {
    const std::string key = to_lower(word.substr(0, word.find('=')));
    const std::string_view value = word.substr(key.size() + 1);
    if (key == "country" && !clients.country) {
      const auto country = parse_map_country(value);
      if (!country) return failure("{} needs a country such as DE", cited(word));
      clients.country = *country;
    } else if (key == "nearest" && !clients.nearest) {
      const auto region = region_named(value);
      if (!region) return region.error();
      clients.nearest = *region;
    } else {
      return failure("{} is out of place; the conditions are country= and nearest=, once each",
                     cited(word));
    }
    return {};
  }

  Status read_evidence(Words words, MapEntry& entry) {
    Evidence& evidence = entry.evidence;
    constexpr std::array kLevels{MapLevel::kWritten, MapLevel::kCountry, MapLevel::kBlock,
                                 MapLevel::kSubnet};
    const auto* level = std::ranges::find_if(
        kLevels, [&](MapLevel one) { return !words.empty() && words.front() == to_string(one); });
    if (level == kLevels.end()) {
      return failure("\"|\" needs subnet, block, country or written after it; a comment takes #");
    }
    evidence.level = *level;
    evidence.measurements.reserve(words.size() - 1);
    for (const std::string_view word : words.subspan(1)) {
      constexpr std::string_view kNewest = "newest=";
      if (word == "waiting") {
        evidence.is_waiting = true;
      } else if (word.find("ms/") != std::string_view::npos) {
        const auto measurement = read_measurement(word);
        if (!measurement) return measurement.error();
        evidence.measurements.push_back(*measurement);
      } else {
        const auto time =
            parse_rfc3339(word.starts_with(kNewest) ? word.substr(kNewest.size()) : "");
        if (!time) return not_evidence(word);
        evidence.newest = *time;
      }
    }
    return {};
  }

  static Error not_evidence(std::string_view word) {
    return failure("{} is not evidence such as dublin=23ms/15 or newest=2030-01-31T12:00:00Z",
                   cited(word));
  }

  Result<Measurement> read_measurement(std::string_view word) {
    const size_t equals = word.find('=');
    const size_t unit = word.rfind("ms/");
    if (equals > unit) return not_evidence(word);
    const auto ms = parse_double(word.substr(equals + 1, unit - equals - 1));
    const auto count = parse_unsigned(word.substr(unit + 3));
    if (!ms || !is_round_trip(*ms) || !count) return not_evidence(word);
    const auto region = region_named(word.substr(0, equals));
    if (!region) return region.error();
    return Measurement{*region, static_cast<uint16_t>(std::min<uint64_t>(*count, UINT16_MAX)),
                       static_cast<float>(*ms)};
  }

  // So that the order of the lines makes no difference to the map.
  void sort_regions() {
    std::vector<MapRegion> renumbered(map_.regions.size());
    map_.regions.clear();
    for (const auto& [name, number] : numbers_) {
      renumbered[number] = static_cast<MapRegion>(map_.regions.size());
      map_.regions.push_back(name);
    }
    for (auto& [clients, order, evidence] : map_.entries) {
      if (clients.nearest) clients.nearest = renumbered[*clients.nearest];
      for (MapRegion& region : order) region = renumbered[region];
      for (Measurement& one : evidence.measurements) one.region = renumbered[one.region];
    }
  }

  void sort_entries() {
    std::vector<MapEntry>& entries = map_.entries;
    std::vector<uint32_t> positions(entries.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::stable_sort(
        positions, {}, [&](uint32_t at) -> auto& { return entries[at].clients; });
    for (size_t next = 1; next < positions.size(); ++next) {
      const MapClients& clients = entries[positions[next]].clients;
      if (clients != entries[positions[next - 1]].clients) continue;
      line_ = lines_[positions[next]];
      refuse(fmt::format("{} is also on line {}", map_.describe(clients),
                         lines_[positions[next - 1]]));
    }
    std::ranges::sort(entries, {}, &MapEntry::clients);
    entries.shrink_to_fit();
  }

  const std::string& file_;
  std::vector<std::string_view> configured_;
  Diagnostics& diagnostics_;
  LatencyMap map_;
  std::map<std::string, MapRegion> numbers_;
  std::vector<int> lines_;  // Of each entry, until they are sorted.
  int line_ = 0;
  size_t errors_ = 0;
  bool has_version_ = false;
};

}  // namespace

std::optional<LatencyMap> parse_latency_map(std::string_view text, const std::string& file,
                                            std::span<const std::string> configured,
                                            Diagnostics& diagnostics) {
  return MapParser(file, configured, diagnostics).parse(text);
}

}  // namespace gslb::geo
