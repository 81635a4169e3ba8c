#include "server/fleet/keys.h"

#include <endian.h>

#include <cstring>

#include "base/hash.h"
#include "server/fleet/encoding.h"
#include "server/state/encoding.h"

namespace gslb {
namespace {

using nlohmann::json;

std::string with_version(json record) {
  record["version"] = kFleetFormat;
  return write_json(record);
}

template <typename Reader>
auto read_record(std::string_view text, const Reader& read) {
  return read_json(text, [&](const json& record) {
    if (const int version = record.at("version"); version != kFleetFormat) {
      throw std::invalid_argument(
          fmt::format("it is in format {}, and this release reads {}", version, kFleetFormat));
    }
    return read(record);
  });
}

// For use within read_record().
template <typename T>
T required(Result<T> result) {
  if (!result) throw std::invalid_argument(result.error().message);
  return *std::move(result);
}

// As in the state store.
int64_t microseconds_of(Time time) { return time.time_since_epoch().count(); }
Time time_in(const json& value) { return Time(Duration(value.get<int64_t>())); }

std::string roster_bytes(const Roster& roster) {
  std::string bytes;
  for (const Subject subject : roster) {
    const uint64_t big_endian = htobe64(subject);
    bytes.append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
  }
  return bytes;
}

}  // namespace

std::string key_in(std::string_view folder, std::string_view name) {
  return fmt::format("{}{}", folder, name);
}

std::optional<std::string> name_in(std::string_view folder, std::string_view key) {
  if (!key.starts_with(folder)) return std::nullopt;
  return std::string(key.substr(folder.size()));
}

std::string encode_node(const NodeRecord& node) {
  json moves = json::object();
  for (const auto& [region, times] : node.moves) {
    moves[region] = {{"lost_at", microseconds_of(times.lost_at)},
                     {"back_at", microseconds_of(times.back_at)}};
  }
  return with_version({{"release", node.release},
                       {"configuration", node.configuration},
                       {"roster", node.roster},
                       {"votes", write_votes(node.votes)},
                       {"moves", moves}});
}

Result<NodeRecord> decode_node(std::string_view text) {
  return read_record(text, [](const json& record) {
    NodeRecord node{record.at("release"), record.at("configuration"), record.at("roster"),
                    required(read_votes(record.at("votes").get<std::string>()))};
    for (const auto& region : record.at("moves").items()) {
      node.moves[region.key()] = {time_in(region.value().at("lost_at")),
                                  time_in(region.value().at("back_at"))};
    }
    return node;
  });
}

std::string roster_name(const Roster& roster) {
  return fmt::format("{:016x}", stable_hash(roster_bytes(roster)));
}

std::string encode_roster(const Roster& roster) {
  return with_version({{"subjects", to_base64(roster_bytes(roster))}});
}

Result<Roster> decode_roster(std::string_view text) {
  return read_record(text, [](const json& record) {
    const std::string bytes = from_base64(record.at("subjects").get<std::string>());
    Roster roster(bytes.size() / sizeof(Subject));
    for (size_t i = 0; i < roster.size(); ++i) {
      std::memcpy(&roster[i], &bytes[i * sizeof(Subject)], sizeof(Subject));
      roster[i] = be64toh(roster[i]);
    }
    return roster;
  });
}

std::string encode_controller(const std::string& region, const ControllerRecord& controller) {
  return with_version({{"author", controller.author},
                       {"loads", json::parse(encode_loads({{region, controller.load}}))}});
}

Result<ControllerRecord> decode_controller(const std::string& region, std::string_view text) {
  return read_record(text, [&](const json& record) {
    const RegionLoad load = required(decode_loads(record.at("loads").dump())).at(region);
    for (const double share : {load.admission.admit, load.admission.cached}) {
      if (share <= 0 || share > 1) throw std::invalid_argument("its shares are out of range");
    }
    return ControllerRecord{record.at("author"), load};
  });
}

std::string encode_report(const ReportRecord& pushed) {
  const LoadReport& report = pushed.report;
  json record{{"receiver", pushed.receiver},
              {"utilization", report.utilization},
              {"binding", report.binding},
              {"observed_at", microseconds_of(report.observed_at)}};
  if (report.counts) {
    record["counts"] = {{"errors", report.counts->errors}, {"requests", report.counts->requests}};
  }
  return with_version(std::move(record));
}

Result<ReportRecord> decode_report(std::string_view text) {
  return read_record(text, [](const json& record) {
    LoadReport report{record.at("utilization"), record.at("binding"),
                      time_in(record.at("observed_at"))};
    if (report.utilization < 0) throw std::invalid_argument("its utilization is negative");
    if (const auto counts = record.find("counts"); counts != record.end()) {
      report.counts = RequestCounts{counts->at("errors"), counts->at("requests")};
    }
    return ReportRecord{record.at("receiver"), report};
  });
}

std::string encode_book(const DrainBook& book) {
  json entries = json::array();
  for (const auto& [id, entry] : book.entries) {
    entries.push_back({{"drain", json::parse(encode_drain(entry.drain))},
                       {"entered_at", microseconds_of(entry.entered_at)}});
  }
  json lifted = json::object();
  for (const auto& [id, at] : book.lifted) lifted[id] = microseconds_of(at);
  return with_version({{"entries", entries},
                       {"lifted", lifted},
                       {"horizon", microseconds_of(book.horizon)},
                       {"lineage", book.lineage}});
}

Result<DrainBook> decode_book(std::string_view text) {
  return read_record(text, [](const json& record) {
    DrainBook book{.horizon = time_in(record.at("horizon")), .lineage = record.at("lineage")};
    for (const json& entry : record.at("entries")) {
      const Drain drain = required(decode_drain(entry.at("drain").dump()));
      book.entries[drain.id] = {drain, time_in(entry.at("entered_at"))};
    }
    for (const auto& lift : record.at("lifted").items()) {
      book.lifted[lift.key()] = time_in(lift.value());
    }
    return book;
  });
}

std::string encode_change(const ChangeRecord& change) {
  json record{{"history", json::array()}};
  for (const HistoryEntry& entry : change.history) {
    record["history"].push_back(json::parse(encode_history_entry(entry)));
  }
  if (change.receipt) record["receipt"] = json::parse(encode_receipt(*change.receipt));
  return with_version(std::move(record));
}

Result<ChangeRecord> decode_change(std::string_view text) {
  return read_record(text, [](const json& record) {
    ChangeRecord change;
    for (const json& entry : record.at("history")) {
      change.history.push_back(required(decode_history_entry(entry.dump())));
    }
    if (record.contains("receipt")) {
      change.receipt = required(decode_receipt(record.at("receipt").dump()));
    }
    return change;
  });
}

}  // namespace gslb
