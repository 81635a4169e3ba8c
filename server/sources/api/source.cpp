#include "server/sources/api/source.h"

#include <algorithm>
#include <set>

#include "base/halving.h"
#include "base/text.h"
#include "server/sources/api/object_names.h"
#include "server/sources/api/objections.h"
#include "server/sources/api/plans.h"
#include "server/sources/api/serials.h"
#include "server/sources/config/fleet_section.h"
#include "server/sources/kubernetes/settings.h"
#include "server/steering/health.h"
#include "server/store/pool_uses.h"

namespace gslb::api {
namespace {

using store::ObjectKey;
using store::ObjectKind;

std::vector<std::string> lines_of(const Diagnostics& diagnostics, Severity severity) {
  std::vector<std::string> lines;
  for (const Diagnostic& entry : diagnostics.entries()) {
    if (entry.severity != severity) continue;
    for (const std::string_view line : split(entry.message, '\n')) {
      lines.push_back(Diagnostic{Severity::kError, entry.where, std::string(line)}.to_string());
    }
  }
  if (lines.size() > Diagnostics::kMaxKept) lines.resize(Diagnostics::kMaxKept);
  return lines;
}

Refusal invalid(const Diagnostics& diagnostics) {
  std::vector<std::string> errors = lines_of(diagnostics, Severity::kError);
  std::string message = errors.front();
  const size_t count = std::max(errors.size(), diagnostics.error_count());
  if (count > 1) message += fmt::format(" (and {})", counted(count - 1, "more error"));
  return {Refusal::Cause::kInvalid, std::move(message), std::move(errors)};
}

// What others rest on comes before them, and goes after them.
int rank_of(const ReadEdit& edit) {
  const bool is_pool = edit.key.kind == ObjectKind::kPool;
  if (edit.is_removal()) return is_pool ? 3 : 0;
  return is_pool ? 1 : 2;
}

// Only these can make room for an object that was held back.
bool may_make_room(const Edit& edit) { return !edit.content || edit.key.kind == ObjectKind::kPool; }

size_t record_sets_after(std::span<const Edit> edits, const store::ObjectSet& objects) {
  size_t count = objects.all(ObjectKind::kRecords).size();
  for (const Edit& edit : edits) {
    if (edit.key.kind != ObjectKind::kRecords) continue;
    if (edit.content) ++count;
    if (objects.find(edit.key)) --count;
  }
  return count;
}

std::optional<store::Content> content_of(const std::shared_ptr<const store::Object>& object) {
  return object ? std::optional(object->content) : std::nullopt;
}

// A write is refused a name that a cluster has here. But one that is committed was made where no
// cluster had it, and every node must serve it.
model::ChangeSet displaced_by(std::span<const ReadEdit> edits, const model::Model& model) {
  std::set<std::string> names;
  for (const ReadEdit& edit : edits) {
    if (edit.is_removal() || edit.key.kind == ObjectKind::kPool) continue;
    using enum zones::RecordType;
    const auto* records = std::get_if<zones::RRsetEdit>(&edit.object);
    if (records != nullptr &&
        std::ranges::count(std::array{kA, kAaaa, kCname, kNs}, records->type) == 0) {
      continue;
    }
    const model::Service* rival = model.find_service(bare_name(edit.key));
    if (rival != nullptr && rival->source == kubernetes::kSource) names.insert(rival->name);
  }
  return {.source = kubernetes::kSource, .removed_services = {names.begin(), names.end()}};
}

bool read_alike(const config::Configuration& a, const config::Configuration& b) {
  return a.catalog->model->regions == b.catalog->model->regions &&
         a.settings.geo_rules == b.settings.geo_rules &&
         a.settings.api_targets == b.settings.api_targets;
}

// A zone that a reload has kept still has our records, and one that it has read again has none.
bool has_kept_zone(const config::Configuration& previous, const config::Configuration& loaded,
                   const ObjectKey& key) {
  const auto reading_in = [owner = owner_of(key)](const config::Configuration& one) {
    const zones::Zone* zone = one.catalog->zones.find(owner);
    return zone != nullptr ? one.zone_readings[one.catalog->zones.position_of(*zone)] : nullptr;
  };
  const auto reading = reading_in(loaded);
  return reading != nullptr && reading == reading_in(previous);
}

}  // namespace

Source::Source(const config::Settings& settings, std::shared_ptr<const query::Catalog> catalog,
               Standing standing, Time now)
    : catalog_(std::move(catalog)),
      standing_(std::move(standing)),
      now_(now),
      is_in_fleet_(settings.fleet.has_value()),
      reader_(settings, *catalog_, now) {}

Edit Source::edit_to(const ObjectKey& key) const {
  return {key, content_of(standing_.objects.find(key))};
}

bool Source::has_ours(const ObjectKey& key) const {
  if (key.kind == ObjectKind::kRecords) return standing_.served(key) != nullptr;
  return source_in(*catalog_, key) == kSource;
}

Status Source::check_owner(const ObjectKey& key) const {
  const std::string owner = has_ours(key) ? "" : source_in(*catalog_, key);
  return owner.empty() ? Status() : Error{belongs_to(key, owner).message};
}

// Whatever is to change is first marked as held back, and loses the mark as it is admitted.
void Source::follow(const store::ObjectSet& committed, Diagnostics& diagnostics) {
  std::set<ObjectKey> keys;
  committed.for_each_change(standing_.objects, [&](const ObjectKey& key) {
    if (key.kind != ObjectKind::kSerial) keys.insert(key);
  });
  catalog_ = raise_serials(catalog_, serial_steps(standing_.objects, committed));
  for (const auto& [key, time] : *standing_.ramp_steps) {
    if (time <= now_) keys.insert(key);
  }
  for (const ObjectKey& key : keys) hold_back(key, standing_.served(key));
  standing_.objects = committed;

  std::vector<Edit> edits;
  edits.reserve(keys.size());
  for (const ObjectKey& key : keys) edits.push_back(edit_to(key));
  admit(edits);
  if (std::ranges::any_of(edits, may_make_room)) admit_held_back();
  for (const ObjectKey& key : keys) {
    const auto held = standing_.held_back->find(key);
    if (held != standing_.held_back->end()) diagnostics.warning({}, held->second.describe(key));
  }
}

void Source::recall(const HeldObjects& earlier) {
  // A pool that has been removed may still be needed by the earlier version of its user.
  for (const auto& [key, held] : earlier) {
    if (held.served && !standing_.objects.find(key)) hold_back(key, nullptr);
  }
  HeldObjects standing_in;
  std::vector<Edit> edits;
  for (const auto& [key, held] : *standing_.held_back) {
    const auto was = earlier.find(key);
    const auto served = was != earlier.end() ? was->second.served : nullptr;
    if (served) standing_in[key] = {held.reason, served};
    edits.push_back(served ? Edit{key, served->content} : edit_to(key));
  }
  if (standing_in.empty()) return;
  admit(edits);
  // Those that did not fit are still there.
  standing_.held_back.edit().merge(standing_in);
  admit_held_back();
}

void Source::refit(const config::Configuration& previous, const config::Configuration& loaded,
                   Diagnostics& diagnostics) {
  standing_.most_probes.reset();
  const bool is_alike = read_alike(previous, loaded);
  const auto is_in_doubt = [&](const ObjectKey& key) {
    return key.kind == ObjectKind::kRecords ? !has_kept_zone(previous, loaded, key) : !is_alike;
  };
  std::map<ObjectKey, std::shared_ptr<const store::Object>> at_stake;
  const auto consider = [&](const ObjectKey& key) {
    if (auto served = standing_.served(key); served && is_in_doubt(key)) at_stake[key] = served;
  };
  for (const ObjectKind kind : store::kWritableKinds) {
    for (const store::Object& object : standing_.objects.all(kind)) consider(object);
  }
  for (const auto& [key, held] : *standing_.held_back) consider(key);

  SerialSteps steps = serial_steps({}, standing_.objects);
  std::erase_if(steps,
                [&](const auto& step) { return has_kept_zone(previous, loaded, step.first); });
  catalog_ = raise_serials(catalog_, steps);

  for (const auto& [key, served] : at_stake) hold_back(key, nullptr);
  admit_held_back();
  for (const auto& [key, served] : at_stake) {
    if (!standing_.held_back->contains(key)) continue;
    const HeldBack held = standing_.held_back->at(key);
    if (served != standing_.objects.find(key)) admit(std::array{Edit{key, served->content}});
    if (!standing_.held_back->contains(key)) {
      standing_.held_back.edit()[key] = {held.reason, served};
    } else {
      diagnostics.error(
          {loaded.settings.path},
          fmt::format("{}; change or delete the API's {} first", held.reason, key.label()));
    }
  }
}

void Source::hold_back(const ObjectKey& key, std::shared_ptr<const store::Object> served) {
  standing_.held_back.edit()[key].served = std::move(served);
  if (standing_.ramp_steps->contains(key)) standing_.ramp_steps.edit().erase(key);
}

void Source::admit_held_back() {
  std::vector<Edit> edits;
  for (const auto& [key, held] : *standing_.held_back) edits.push_back(edit_to(key));
  admit(edits);
}

void Source::admit(std::span<const Edit> edits) {
  std::vector<ReadEdit> waiting;
  for (const Edit& edit : edits) {
    Diagnostics found;
    std::optional<ReadEdit> read = reader_.read(edit, found);
    const bool needs_name =
        read && edit.content && source_in(*catalog_, edit.key) != kubernetes::kSource;
    const Status ours = needs_name ? check_owner(edit.key) : Status();
    if (!read || !ours) {
      standing_.held_back.edit()[edit.key].reason =
          read ? ours.error().message : invalid(found).message;
    } else if (edit.content || has_ours(edit.key)) {
      waiting.push_back(*std::move(read));
    } else {
      standing_.held_back.edit().erase(edit.key);
    }
  }
  std::ranges::stable_sort(waiting, {}, rank_of);
  // A pool may come before one that lies in it.
  for (size_t tried = 0; !waiting.empty() && waiting.size() != tried;) {
    tried = waiting.size();
    try_by_halves(std::span(waiting), std::bind_front(&Source::admit_together, this));
    std::erase_if(waiting,
                  [&](const ReadEdit& edit) { return !standing_.held_back->contains(edit.key); });
  }
}

bool Source::admit_together(std::span<const ReadEdit> edits) {
  Diagnostics found;
  const std::shared_ptr<const query::Catalog> before = catalog_;
  if (model::ChangeSet removals = displaced_by(edits, *catalog_->model); !removals.empty()) {
    if (auto cleared = query::apply_changes(*before, std::move(removals), found))
      catalog_ = std::move(cleared);
  }
  model::ChangeSet changes = changes_for(edits, *catalog_, found);
  if (found.error_count() == 0 && apply(edits, std::move(changes), found)) return true;
  catalog_ = before;
  if (edits.size() == 1) {
    standing_.held_back.edit()[edits.front().key].reason = invalid(found).message;
  }
  return false;
}

bool Source::apply(std::span<const ReadEdit> edits, model::ChangeSet changes,
                   Diagnostics& diagnostics) {
  if (!changes.empty()) {
    auto next = apply_edits(edits, std::move(changes), *catalog_, diagnostics);
    if (!next) return false;
    if (const Status fits = is_in_fleet_ ? count_new_probes(*next->model) : Status(); !fits) {
      diagnostics.error({}, "fleet: " + fits.error().message);
      return false;
    }
    catalog_ = std::move(next);
  }
  for (const ReadEdit& edit : edits) {
    if (standing_.held_back->contains(edit.key)) standing_.held_back.edit().erase(edit.key);
    if (edit.next_ramp_step != kNever) {
      standing_.ramp_steps.edit()[edit.key] = edit.next_ramp_step;
    } else if (standing_.ramp_steps->contains(edit.key)) {
      standing_.ramp_steps.edit().erase(edit.key);
    }
  }
  return true;
}

// They are counted in full only when the bound passes the limit.
Status Source::count_new_probes(const model::Model& next) {
  size_t added = 0;
  next.pools.for_each_change(catalog_->model->pools,
                             [&](const model::Pool* /*was*/, const model::Pool* is) {
                               if (is != nullptr) added += steering::list_members(*is).size();
                             });
  if (added == 0) return {};
  size_t most = standing_.most_probes.value_or(0) + added;
  if (!standing_.most_probes || !config::check_probe_count(most)) most = config::count_probes(next);
  Status fits = config::check_probe_count(most);
  if (fits) standing_.most_probes = most;
  return fits;
}

std::optional<Outcome> Source::replay(const Write& write,
                                      const store::StoredObjects& stored) const {
  if (write.retry_key.empty() || write.dry_run) return std::nullopt;
  for (const auto* retried : {&stored.retried, &retried_}) {
    const auto first = retried->find(write.retry_key);
    if (first == retried->end()) continue;
    if (first->second.fingerprint == write.fingerprint) {
      return Accepted{.revision = first->second, .is_replay = true, .objects = standing_.objects};
    }
    return Refusal{Refusal::Cause::kInvalid,
                   "this Idempotency-Key has been used for a different request; send a new one"};
  }
  return std::nullopt;
}

Outcome Source::decide(const Write& write, const store::StoredObjects& stored) {
  if (std::optional<Outcome> earlier = replay(write, stored)) return *std::move(earlier);
  Diagnostics diagnostics;
  Plan plan = write.plan ? write.plan({*catalog_, standing_.objects, now_}) : Plan();
  if (write.back_to && !std::holds_alternative<Refusal>(plan)) {
    plan = plan_rollback(*write.back_to, stored, diagnostics);
  }
  if (auto* refusal = std::get_if<Refusal>(&plan)) return std::move(*refusal);
  auto& edits = std::get<std::vector<Edit>>(plan);
  std::erase_if(edits, [&](const Edit& edit) {
    return edit.content == edit_to(edit.key).content && !standing_.held_back->contains(edit.key);
  });

  // A preview is of where a ramp leads, and not of its first step.
  for (Edit& edit : edits) {
    if (write.dry_run && edit.content) edit.content->ramp.clear();
  }

  Accepted accepted{.before = catalog_};
  const Standing standing_before = standing_;
  std::optional<Refusal> refusal = make(write, edits, diagnostics);
  if (!refusal) refusal = object_to_hiding(write, edits, *accepted.before, *catalog_, diagnostics);
  if (refusal) {
    catalog_ = accepted.before;
    standing_ = standing_before;
    return *std::move(refusal);
  }
  accepted.revision = revision_of(write, edits);
  accepted.revision.warnings = lines_of(diagnostics, Severity::kWarning);
  accepted.after = catalog_;
  if (write.dry_run) {
    catalog_ = accepted.before;
    standing_ = standing_before;
  } else if (!accepted.revision.changes.empty()) {
    ++accepted.revision.number;
    count_in_serials(accepted.revision, standing_.objects, catalog_->zones);
    accepted.revision.apply_to(standing_.objects);
    catalog_ = raise_serials(catalog_, serial_steps(standing_before.objects, standing_.objects));
    if (!write.retry_key.empty()) retried_[write.retry_key] = accepted.revision;
    if (std::ranges::any_of(edits, may_make_room)) admit_held_back();
  }
  accepted.objects = standing_.objects;
  return accepted;
}

// The model and the guards know only what this node serves, but other nodes may serve the rest.
std::optional<Refusal> Source::guard_held_back(const Write& write, std::span<const Edit> edits,
                                               Diagnostics& diagnostics) const {
  if (!is_in_fleet_ || standing_.held_back->empty()) return std::nullopt;
  std::set<ObjectKey> edited;
  std::set<ObjectKey> removed;
  for (const Edit& edit : edits) {
    edited.insert(edit.key);
    if (!edit.content) removed.insert(edit.key);
  }
  if (removed.empty()) return std::nullopt;
  size_t unweighed = 0;
  for (const auto& [key, held] : *standing_.held_back) {
    const auto object = standing_.objects.find(key);
    unweighed += object && !held.served && removed.contains(key);
    if (!object || edited.contains(key)) continue;
    for (const ObjectKey& pool : store::pools_used_by(*object)) {
      if (!removed.contains(pool)) continue;
      diagnostics.error({}, fmt::format("{} is used by {}, which is held back on this node",
                                        pool.label(), key.label()));
      return invalid(diagnostics);
    }
  }
  if (unweighed <= 1) return std::nullopt;
  return unless_forced(write,
                       fmt::format("it removes {} objects that are held back on this node, and "
                                   "that other nodes may be serving",
                                   unweighed),
                       diagnostics);
}

std::optional<Refusal> Source::make(const Write& write, std::span<const Edit> edits,
                                    Diagnostics& diagnostics) {
  std::vector<ReadEdit> read;
  std::vector<ObjectKey> never_served;
  for (const Edit& edit : edits) {
    if (const Status ours = edit.content ? check_owner(edit.key) : Status(); !ours) {
      return Refusal{Refusal::Cause::kNotOurs, ours.error().message};
    }
    if (!edit.content && !has_ours(edit.key)) {
      never_served.push_back(edit.key);
    } else if (std::optional<ReadEdit> one = reader_.read(edit, diagnostics)) {
      read.push_back(*std::move(one));
    }
    if (diagnostics.error_count() > Diagnostics::kMaxKept) break;
  }
  if (record_sets_after(edits, standing_.objects) > kMaxRecordSets) {
    diagnostics.error({}, fmt::format("records: the API can hold {} sets", kMaxRecordSets));
  }
  if (diagnostics.error_count() > 0) return invalid(diagnostics);

  model::ChangeSet changes = changes_for(read, *catalog_, diagnostics);
  if (const Status may = write.permit ? write.permit(changes, *catalog_->model) : Status(); !may) {
    return Refusal{Refusal::Cause::kForbidden, may.error().message};
  }
  if (auto refusal = guard_held_back(write, edits, diagnostics)) return refusal;
  if (diagnostics.error_count() > 0 || !apply(read, std::move(changes), diagnostics)) {
    return invalid(diagnostics);
  }
  for (const ObjectKey& key : never_served) standing_.held_back.edit().erase(key);
  return std::nullopt;
}

store::Revision Source::revision_of(const Write& write, std::span<const Edit> edits) const {
  store::Revision revision{
      .number = standing_.objects.revision,
      .at = now_,
      .action = std::string(write.back_to ? store::Revision::kRollback : store::Revision::kWrite),
      .actor = write.actor,
      .forced = write.force,
      .retry_key = write.retry_key,
      .fingerprint = write.retry_key.empty() ? "" : write.fingerprint};
  store::ChangeTally tally;
  for (const Edit& edit : edits) {
    store::ObjectChange change{edit.key, edit_to(edit.key).content, edit.content};
    if (change.before != change.after) tally.add(revision.changes.emplace_back(std::move(change)));
  }
  revision.summary = tally.summary();
  if (write.back_to) {
    revision.summary = fmt::format("back to revision {}: {}", *write.back_to, revision.summary);
  }
  return revision;
}

}  // namespace gslb::api
