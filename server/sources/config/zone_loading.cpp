#include "server/sources/config/zone_loading.h"

#include <algorithm>

#include "server/sources/config/alias_checks.h"
#include "server/sources/config/discovered.h"
#include "server/sources/config/key_loading.h"
#include "server/sources/config/values.h"
#include "server/sources/config/zone_aliases.h"
#include "server/sources/config/zone_reading.h"
#include "server/sources/kubernetes/settings.h"
#include "server/sources/secondary/copy_file.h"
#include "server/sources/secondary/install.h"
#include "zones/generated_zone.h"

namespace gslb::config {
namespace {

// By position in `zones`.
std::vector<zones::ZoneEdits> split_by_zone(zones::ZoneEdits all, const zones::ZoneSet& zones) {
  std::vector<zones::ZoneEdits> split(zones.all().size());
  for (const zones::Name& name : all.unsteered) {
    split[zones.position_of(*zones.find(name))].unsteered.push_back(name);
  }
  for (zones::SteeredName& steered : all.steered) {
    const zones::Zone* zone = zones.find(steered.name);
    if (zone != nullptr) split[zones.position_of(*zone)].steered.push_back(std::move(steered));
  }
  return split;
}

class ZoneLoader {
 public:
  ZoneLoader(Settings& settings, Diagnostics& diagnostics, Time now, const FilesByKey& stand_ins)
      : settings_(settings),
        diagnostics_(diagnostics),
        now_(now),
        stand_ins_(stand_ins),
        set_(diagnostics),
        key_loader_(now, diagnostics),
        jobs_(settings.zones.size()) {
    loaded_.readings.resize(jobs_.size());
  }

  LoadedZones load(const Configuration* previous) && {
    const bool keeps_any = previous != nullptr && keep_unchanged(*previous);
    for (size_t id = 0; id < jobs_.size(); ++id) start(id);
    for (size_t id = 0; id < jobs_.size(); ++id) find_replica(id, previous);
    declare_zone_aliases(settings_, loaded_.readings, diagnostics_);
    if (settings_.is_offline) stand_in_for_aliases(settings_);
    if (keeps_any) edit_kept(*previous->catalog);
    for (size_t id = 0; id < jobs_.size(); ++id) delegate(id);
    for (const model::Service& service : settings_.model->services) {
      if (service.source == kubernetes::kSource) continue;
      set_.add_steered(query::steered_name(service, settings_.service_origins[service.id].where));
    }
    for (size_t id = 0; id < jobs_.size(); ++id) finish(id);
    // With a zone left out, its services would seem to be its parent's.
    if (loaded_.zones.all().size() == jobs_.size()) steer_the_rest();
    for (const auto& reading : loaded_.readings) {
      if (reading) reading->targets().run(loaded_.zones, diagnostics_);
    }
    check_signed_nesting(settings_, loaded_.zones, diagnostics_);
    return std::move(loaded_);
  }

 private:
  struct Job {
    std::shared_ptr<const zones::Zone> reused;  // If there is one, the builder is never finished.
    zones::ZoneBuilder* builder = nullptr;
    std::shared_ptr<zones::KeySchedule> keys;
    std::shared_ptr<ZoneReading> reading;  // If the zone is being read.
    zones::Replica replica;                // If it is a secondary, whose builder is not used.
  };

  bool keep_unchanged(const Configuration& previous) {
    // With other zones, a service that has not changed may belong to another of them.
    if (!std::ranges::equal(settings_.zones, previous.settings.zones, {}, &ZoneSettings::name,
                            &ZoneSettings::name)) {
      return false;
    }
    for (size_t id = 0; id < jobs_.size(); ++id) {
      const ZoneSettings& zone = settings_.zones[id];
      const std::shared_ptr<const ZoneReading>& reading = previous.zone_readings[id];
      const std::shared_ptr<const zones::Zone>& was = previous.catalog->zones.all()[id];
      if (!reading || was->keys() != nullptr || !zone.key_folder.empty()) continue;
      if (!reading->is_current(zone.file, *was)) continue;
      jobs_[id].reused = was;
      loaded_.readings[id] = reading;
    }
    return std::ranges::any_of(jobs_, [](const Job& job) { return job.reused != nullptr; });
  }

  // Only now is the model whole.
  void edit_kept(const query::Catalog& before) {
    const std::vector<zones::ZoneEdits> edits =
        split_by_zone(query::steering_edits(*before.model, *settings_.model), before.zones);
    for (size_t id = 0; id < jobs_.size(); ++id) {
      Job& job = jobs_[id];
      if (!job.reused) continue;
      job.reused = loaded_.readings[id]->reuse(job.reused, edits[id]);
      if (!job.reused) fill(id);
    }
  }

  void start(size_t id) {
    const ZoneSettings& zone = settings_.zones[id];
    Job& job = jobs_[id];
    job.builder = set_.add_zone(wire_name(zone.name), zone.origin.where);
    CHECK(job.builder != nullptr);
    if (!job.reused) fill(id);
  }

  void fill(size_t id) {
    const ZoneSettings& zone = settings_.zones[id];
    Job& job = jobs_[id];
    job.keys = key_loader_.load(zone);
    job.builder->sign_with(job.keys);
    if (!zone.file.empty()) {
      job.reading = std::make_shared<ZoneReading>(zone.file, *job.builder, now_, stand_ins_);
      loaded_.readings[id] = job.reading;
    } else if (!zone.nameservers.empty()) {
      zones::add_generated_records(*job.builder, zone.nameservers);
    } else {
      job.builder->mark_incomplete();
    }
  }

  // What is being served, or else what is on disk.
  void find_replica(size_t id, const Configuration* previous) {
    const ZoneSettings& zone = settings_.zones[id];
    if (!zone.secondary) return;
    zones::Replica& replica = jobs_[id].replica;
    const zones::Name origin = wire_name(zone.name);
    const zones::Zone* served =
        previous != nullptr ? previous->catalog->zones.find(origin) : nullptr;
    if (served != nullptr && served->origin() != origin.view()) served = nullptr;
    if (served != nullptr) {
      const auto& reading = previous->zone_readings[previous->catalog->zones.position_of(*served)];
      if (reading && !reading->aliases().empty()) {
        zone.origin.error(diagnostics_,
                          "would lose its ALIAS lines until the first transfer; first make each "
                          "of them a service with an alias");
      }
      replica = served->is_secondary() ? served->replica()
                                       : secondary::replica_before_transfer(origin, served);
      return;
    }
    const std::string path = settings_.state_dir + "/" + secondary::copy_name(zone.name);
    if (secondary::date_of_copy(path)) {
      const Result<zones::Replica> stored = secondary::read_copy(path, origin, now_);
      if (stored) replica = *stored;
      if (!stored) zone.origin.warning(diagnostics_, stored.error().message);
    }
    if (!replica.copy) replica = secondary::replica_before_transfer(origin, nullptr);
  }

  void steer_the_rest() {
    steer_secondaries();
    const bool has_discovered = steer_discovered(settings_.model, loaded_.zones);
    for (size_t id = 0; id < jobs_.size(); ++id) {
      const Job& job = jobs_[id];
      if (!job.keys || !(job.replica.copy || has_discovered)) continue;
      job.keys->set_longest_ttl(longest_ttl_in(*loaded_.zones.all()[id], *settings_.model));
    }
  }

  void steer_secondaries() {
    if (std::ranges::none_of(jobs_, [](const Job& job) { return job.replica.copy != nullptr; })) {
      return;
    }
    zones::ZoneEdits edits;
    for (const model::Service& service : settings_.model->services) {
      if (service.source == kubernetes::kSource) continue;
      auto steered = query::steered_name(service, settings_.service_origins[service.id].where);
      const zones::Zone* zone = loaded_.zones.find(steered.name);
      if (zone != nullptr && zone->is_secondary()) edits.steered.push_back(std::move(steered));
    }
    if (auto edited = zones::edit_zones(loaded_.zones, edits, diagnostics_)) {
      loaded_.zones = *std::move(edited);
    }
  }

  // Without the delegation, a parent would deny the names between it and its child (RFC 8020).
  void delegate(size_t id) {
    const ZoneSettings& zone = settings_.zones[id];
    if (!zone.parent || !settings_.zones[*zone.parent].file.empty()) return;
    const Job& parent = jobs_[*zone.parent];
    if (parent.replica.copy) return;
    zones::add_nameservers(*parent.builder, wire_name(zone.name), zone.nameservers);
    if (jobs_[id].keys && parent.keys && !zone.nameservers.empty()) {
      add_ds_records(*parent.builder, *jobs_[id].keys);
    }
  }

  void finish(size_t id) {
    const Job& job = jobs_[id];
    if (job.replica.copy) {
      return loaded_.zones.add(
          std::make_shared<const zones::Zone>(job.replica.copy, job.keys, job.replica));
    }
    std::shared_ptr<const zones::Zone> zone = job.reused;
    if (!zone) {
      zone = job.reading ? job.reading->finish(*job.builder) : job.builder->finish(diagnostics_);
    }
    if (loaded_.readings[id]) loaded_.readings[id]->report(diagnostics_);
    if (!zone) return;
    if (job.keys) job.keys->set_longest_ttl(longest_ttl_in(*zone, *settings_.model));
    loaded_.zones.add(std::move(zone));
  }

  Settings& settings_;
  Diagnostics& diagnostics_;
  Time now_;
  const FilesByKey& stand_ins_;
  zones::ZoneSetBuilder set_;
  KeyLoader key_loader_;
  std::vector<Job> jobs_;  // By position in Settings::zones.
  LoadedZones loaded_;
};

}  // namespace

LoadedZones load_zones(Settings& settings, Diagnostics& diagnostics, const Configuration* previous,
                       Time now, const FilesByKey& stand_ins) {
  return ZoneLoader(settings, diagnostics, now, stand_ins).load(previous);
}

}  // namespace gslb::config
