#include "server/fleet/etcd_log.h"

#include <algorithm>

namespace gslb::fleet {
namespace {

constexpr const char* kHeadKey = "objects/head";
constexpr const char* kBaseKey = "objects/base";
constexpr const char* kLogFolder = "objects/log/";

// Numbers are padded, so that keys sort as they do.
std::string batch_folder(store::RevisionNumber first) {
  return fmt::format("{}{:019}/", kLogFolder, first);
}
std::string part_key(const std::string& folder, size_t part) {
  return fmt::format("{}{:06}", folder, part);
}
std::string snapshot_folder(std::string_view name) {
  return fmt::format("objects/snapshot/{}/", name);
}

// The first key after all that are in it.
std::string end_of(std::string folder) {
  ++folder.back();
  return folder;
}

Error unreadable(std::string_view key, const Error& why) {
  return failure("etcd's {} cannot be read: {}", key, why.message);
}

Status apply_batch(const LogBatch& batch, store::ObjectSet& objects, Lineage& lineage) {
  if (batch.revisions.empty()) return Error{"it is empty"};
  for (const store::Revision& revision : batch.revisions) {
    const auto is_unknown = [](const store::ObjectChange& change) {
      return change.key.kind == store::ObjectKind::kSetting;
    };
    if (revision.number != objects.revision + 1 ||
        (revision.action != store::Revision::kReload &&
         std::ranges::any_of(revision.changes, is_unknown))) {
      return Error{"it is damaged, or of a later release"};
    }
    revision.apply_to(objects, batch.writer);
  }
  lineage.add(Stamp{batch.writer, objects.revision});
  return {};
}

}  // namespace

// Bytes that go into a folder which nobody reads until `key` points to it.
struct EtcdLog::Upload {
  std::string_view bytes;
  std::string folder;
  std::string key;
  std::string value;
  // Means what the key does now. If the bytes take several transactions, the first sets this, and
  // so stops anybody else who is writing to the same folder.
  std::string value_meanwhile;
};

void EtcdLog::join(std::span<const EtcdEntry> listing) {
  *this = EtcdLog(limits_);
  follow(listing);
}

bool EtcdLog::follow(std::span<const EtcdEntry> changes) {
  bool has_changed = false;
  for (const EtcdEntry& entry : changes) {
    if (!entry.key.starts_with(kObjectKeys)) continue;
    has_changed = true;
    const bool is_in_log = entry.key.starts_with(kLogFolder);
    if (const auto old = values_.edit().extract(entry.key); old && is_in_log) {
      --log_parts_;
      log_bytes_ -= old.mapped()->size();
    }
    if (!entry.value) continue;
    values_.edit().emplace(entry.key, std::make_shared<std::string>(*entry.value));
    if (!is_in_log) continue;
    ++log_parts_;
    log_bytes_ += entry.value->size();
  }
  if (!has_changed) return false;
  const std::optional<std::string> text = value_of(kHeadKey);
  const Result<LogHead> head = text ? decode_head(*text) : LogHead();
  latest_ = head ? Result<Stamp>(head->latest) : unreadable(kHeadKey, head.error());
  if (const Result<LogBase> named = base(); !named) latest_ = named.error();
  return true;
}

std::optional<std::string> EtcdLog::value_of(const std::string& key) const {
  const auto found = values_->find(key);
  return found == values_->end() ? std::nullopt : std::optional(*found->second);
}

std::string EtcdLog::whole(const std::string& folder) const {
  std::string bytes;
  for (auto at = values_->lower_bound(folder);
       at != values_->end() && at->first.starts_with(folder); ++at) {
    bytes += *at->second;
  }
  return bytes;
}

Result<LogBase> EtcdLog::base() const {
  const std::optional<std::string> text = value_of(kBaseKey);
  Result<LogBase> named = text ? decode_base(*text) : LogBase();
  if (!named) return unreadable(kBaseKey, named.error());
  return named;
}

Result<LogState> EtcdLog::replay(LogState state) const {
  Lineage lineage(state.objects);
  Stamp reached = lineage.latest();
  while (reached.number < latest_->number) {
    const std::string folder = batch_folder(reached.number + 1);
    Result<LogBatch> batch = decode_batch(whole(folder));
    if (!batch) return unreadable(folder, batch.error());
    if (batch->follows != reached) break;
    if (const Status applied = apply_batch(*batch, state.objects, lineage); !applied) {
      return unreadable(folder, applied.error());
    }
    reached = {batch->writer, state.objects.revision};
    std::ranges::move(batch->revisions, std::back_inserter(state.revisions));
  }
  if (reached != *latest_) return unreadable(kLogFolder, {"it does not lead to the head"});
  lineage.keep_in(state.objects);
  return state;
}

Result<LogState> EtcdLog::load() const {
  const std::string name = base()->snapshot;
  if (name.empty()) return replay({});
  Result<LogState> snapshot = decode_snapshot(whole(snapshot_folder(name)));
  if (!snapshot) return unreadable(snapshot_folder(name), snapshot.error());
  return replay(*std::move(snapshot));
}

Result<EtcdLog::Step> EtcdLog::step_from(const store::ObjectSet& ours,
                                         const std::string& writer) const {
  const Lineage lineage(ours);
  if (lineage.includes(*latest_)) return Step{{ours}, true};
  if (Result<LogState> next = replay({ours})) return Step{*std::move(next)};

  Result<LogState> theirs = load();
  if (!theirs) return theirs.error();
  if (Lineage(theirs->objects).includes(lineage.latest())) {
    std::erase_if(theirs->revisions,
                  [&](const store::Revision& known) { return known.number <= ours.revision; });
    return Step{*std::move(theirs)};
  }
  Merger merger = merge_histories(ours, theirs->objects, writer);
  return Step{{std::move(merger.objects), {std::move(merger.revision)}}, true};
}

EtcdTransaction EtcdLog::confirm() const {
  return {.provided_values = {{kHeadKey, value_of(kHeadKey)}}};
}

LogPlan EtcdLog::plan(const Upload& upload) const {
  const size_t parts = (upload.bytes.size() + limits_.part - 1) / limits_.part;
  LogPlan steps(parts);
  for (size_t part = 0; part < parts; ++part) {
    steps[part].provided_values[upload.key] =
        part == 0 ? value_of(upload.key) : upload.value_meanwhile;
    steps[part].writes[part_key(upload.folder, part)] = {
        std::string(upload.bytes.substr(part * limits_.part, limits_.part))};
  }
  steps.front().writes[upload.key] = {upload.value_meanwhile};
  steps.front().deleted_ranges.emplace_back(part_key(upload.folder, parts), end_of(upload.folder));
  steps.back().writes[upload.key] = {upload.value};
  return steps;
}

LogPlan EtcdLog::append(std::string_view batch, const Stamp& last, const std::string& nonce) const {
  return plan({.bytes = batch,
               .folder = batch_folder(latest_->number + 1),
               .key = kHeadKey,
               .value = encode_head({last, nonce}),
               .value_meanwhile = encode_head({*latest_, nonce})});
}

LogPlan EtcdLog::plan_snapshot(std::string_view snapshot, const std::string& nonce) const {
  const std::string present = base()->snapshot;
  const std::string next = present == "a" ? "b" : "a";
  LogPlan steps = plan({.bytes = snapshot,
                        .folder = snapshot_folder(next),
                        .key = kBaseKey,
                        .value = encode_base({next, nonce}),
                        .value_meanwhile = encode_base({present, nonce})});
  const std::string other = snapshot_folder(next == "a" ? "b" : "a");
  steps.back().deleted_ranges.emplace_back(other, end_of(other));
  return steps;
}

LogPlan EtcdLog::compact(std::string_view snapshot, const std::string& nonce) const {
  LogPlan steps = plan_snapshot(snapshot, nonce);
  // Before the first snapshot, the base cannot show that the log has been deleted meanwhile.
  if (!value_of(kBaseKey)) {
    const std::string first = part_key(batch_folder(1), 0);
    steps.front().provided_values[first] = value_of(first);
  }
  steps.back().deleted_ranges.emplace_back(kLogFolder, batch_folder(latest_->number + 1));
  return steps;
}

LogPlan EtcdLog::restore(std::string_view snapshot, const Stamp& last,
                         const std::string& nonce) const {
  LogPlan steps = plan_snapshot(snapshot, nonce);
  for (EtcdTransaction& step : steps) step.provided_values[kHeadKey] = value_of(kHeadKey);
  steps.back().writes[kHeadKey] = {encode_head({last, nonce})};
  steps.back().deleted_ranges.emplace_back(kLogFolder, end_of(kLogFolder));
  return steps;
}

size_t EtcdLog::snapshot_bytes() const {
  const std::string folder = snapshot_folder(base()->snapshot);
  size_t bytes = 0;
  for (auto at = values_->lower_bound(folder);
       at != values_->end() && at->first.starts_with(folder); ++at) {
    bytes += at->second->size();
  }
  return bytes;
}

bool EtcdLog::is_overdue(size_t times) const {
  const size_t snapshot = snapshot_bytes();
  // Only a new snapshot can show that a removal has made room.
  if (times == 1 && log_parts_ > 0 && snapshot > limits_.snapshot) return true;
  return log_parts_ >= times * limits_.log_parts ||
         log_bytes_ >= times * std::clamp(snapshot, limits_.least_log, limits_.most_log);
}

Status EtcdLog::check_room() const {
  if (snapshot_bytes() <= limits_.snapshot) return {};
  return failure("the fleet's objects take over {} MiB in etcd; delete some before writing others",
                 limits_.snapshot >> 20);
}

}  // namespace gslb::fleet
