#include "server/fleet/keys.h"

#include <endian.h>

#include <cstring>

#include "base/hash.h"
#include "server/fleet/encoding.h"
#include "server/store/stored_form.h"

namespace gslb::store {

GSLB_STORED_FIELDS(steering::RegionMoves, lost_at, back_at);
GSLB_STORED_FIELDS(probes::RequestCounts, errors, requests);
GSLB_STORED_FIELDS(fleet::MapStamp, digest, built, is_builder);
GSLB_STORED_FIELDS(fleet::NodeRecord, release, configuration, roster, moves, holds, revision,
                   latency_map);
GSLB_STORED_FIELDS(fleet::CheckRecord, receiver, report, age);
GSLB_STORED_FIELDS(fleet::ClockRecord, time, asking);
GSLB_STORED_FIELDS(fleet::DrainBook::Entry, drain, entered_at);
GSLB_STORED_FIELDS(fleet::DrainBook, lifted, horizon, lineage);
GSLB_STORED_FIELDS(fleet::ChangeRecord, history, receipt);

}  // namespace gslb::store

namespace gslb::fleet {
namespace {

using nlohmann::json;

std::string with_version(json record) {
  record["version"] = kFleetFormat;
  return store::StoredForm::text_of(record);
}

template <typename T>
json written(const store::StoredForm& form, const T& value, std::string_view earlier = {}) {
  json record = store::StoredForm::object_in(earlier);
  form.write(value, record);
  return record;
}

// `essence` is the field without which the record says nothing.
template <typename Reader>
auto read_record(std::string_view text, const char* essence, const Reader& read) {
  return read_json(text, [&](const json& record) {
    if (const int version = record.value("version", kFleetFormat); version != kFleetFormat) {
      throw std::invalid_argument(
          fmt::format("it is in format {}, and this release reads {}", version, kFleetFormat));
    }
    if (!record.contains(essence) || record.at(essence).is_null()) {
      throw std::invalid_argument(fmt::format("it has no {}", essence));
    }
    return read(record);
  });
}

template <typename T>
T read_as(const store::StoredForm& form, const json& record) {
  T value;
  form.read(record, value);
  return value;
}

DrainBook::Entry entry_in(const json& stored, Time horizon) {
  auto entry = read_as<DrainBook::Entry>(store::StoredForm::keeping_times(), stored);
  entry.source.text = stored.dump();
  // Every node must come to the same id.
  if (entry.drain.id.empty()) {
    entry.drain.id = fmt::format("{:012x}", stable_hash(entry.source.text) >> 16);
  }
  // One that was entered by the horizon would pass for lifted.
  if (entry.entered_at == Time()) {
    entry.entered_at = std::max(entry.drain.created_at, horizon + 1us);
  }
  return entry;
}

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
  json record = written(store::StoredForm::converting_times(), node);
  record["votes"] = write_votes(node.votes);
  return with_version(std::move(record));
}

Result<NodeRecord> decode_node(std::string_view text) {
  return read_record(text, "votes", [](const json& record) {
    auto node = read_as<NodeRecord>(store::StoredForm::converting_times(), record);
    Result<std::vector<steering::Vote>> votes = read_votes(record.at("votes").get<std::string>());
    if (!votes) throw std::invalid_argument(votes.error().message);
    node.votes = *std::move(votes);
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
  return read_record(text, "subjects", [](const json& record) {
    const std::string bytes = from_base64(record.at("subjects").get<std::string>());
    Roster roster(bytes.size() / sizeof(Subject));
    for (size_t i = 0; i < roster.size(); ++i) {
      std::memcpy(&roster[i], &bytes[i * sizeof(Subject)], sizeof(Subject));
      roster[i] = be64toh(roster[i]);
    }
    return roster;
  });
}

std::string encode_controller(const std::string& region, const ControllerRecord& controller,
                              std::string_view earlier) {
  json record = store::StoredForm::object_in(earlier);
  record["author"] = controller.author;
  store::StoredForm::converting_times().write(steering::RememberedLoads{{region, controller.load}},
                                              record["loads"]);
  return with_version(std::move(record));
}

Result<ControllerRecord> decode_controller(const std::string& region, std::string_view text) {
  return read_record(text, "loads", [&](const json& record) {
    const store::StoredForm form = store::StoredForm::converting_times();
    ControllerRecord controller{
        .load = read_as<steering::RegionLoad>(form, record.at("loads").at(region))};
    form.read_field(record, "author", controller.author);
    for (const steering::ClientKind kind : steering::kClientKinds) {
      const auto [admit, cached] = controller.load.admission_of(kind);
      if (std::min(admit, cached) <= 0 || std::max(admit, cached) > 1) {
        throw std::invalid_argument("its shares are out of range");
      }
    }
    return controller;
  });
}

std::string encode_report(const ReportRecord& pushed) {
  const store::StoredForm form = store::StoredForm::converting_times();
  json record = written(form, pushed.report);
  record["receiver"] = pushed.receiver;
  if (pushed.report.counts) form.write(pushed.report.counts, record["counts"]);
  return with_version(std::move(record));
}

Result<ReportRecord> decode_report(std::string_view text) {
  return read_record(text, "utilization", [](const json& record) {
    const store::StoredForm form = store::StoredForm::converting_times();
    ReportRecord pushed{.report = read_as<probes::LoadReport>(form, record)};
    if (pushed.report.utilization < 0) throw std::invalid_argument("its utilization is negative");
    form.read_field(record, "receiver", pushed.receiver);
    form.read_field(record, "counts", pushed.report.counts);
    return pushed;
  });
}

std::string encode_check(const CheckRecord& pushed) {
  return with_version(written(store::StoredForm::converting_times(), pushed));
}

Result<CheckRecord> decode_check(std::string_view text) {
  return read_record(text, "report", [](const json& record) {
    return read_as<CheckRecord>(store::StoredForm::converting_times(), record);
  });
}

std::string encode_clock(const ClockRecord& clock) {
  return with_version(written(store::StoredForm::keeping_times(), clock));
}

Result<ClockRecord> decode_clock(std::string_view text) {
  return read_record(text, "time", [](const json& record) {
    return read_as<ClockRecord>(store::StoredForm::keeping_times(), record);
  });
}

std::string encode_book(const DrainBook& book) {
  const store::StoredForm form = store::StoredForm::keeping_times();
  json record = written(form, book, book.source.text);
  json& entries = record["entries"] = json::array();
  for (const auto& [id, entry] : book.entries) {
    entries.push_back(written(form, entry, entry.source.text));
  }
  return with_version(std::move(record));
}

Result<DrainBook> decode_book(std::string_view text) {
  return read_record(text, "entries", [](json record) {
    auto book = read_as<DrainBook>(store::StoredForm::keeping_times(), record);
    for (const json& stored : record.at("entries")) {
      const DrainBook::Entry entry = entry_in(stored, book.horizon);
      book.entries[entry.drain.id] = entry;
    }
    record.erase("entries");
    record.erase("lifted");
    book.source.text = record.dump();
    return book;
  });
}

std::string encode_change(const ChangeRecord& change) {
  json record = written(store::StoredForm::converting_times(), change);
  // Release 0.1.0 refuses a null here.
  if (!change.receipt) record.erase("receipt");
  return with_version(std::move(record));
}

Result<ChangeRecord> decode_change(std::string_view text) {
  return read_record(text, "history", [](const json& record) {
    return read_as<ChangeRecord>(store::StoredForm::converting_times(), record);
  });
}

}  // namespace gslb::fleet
