#include "server/sources/config/configuration.h"

#include <sodium.h>

#include <algorithm>
#include <future>

#include "base/memory.h"
#include "base/regular_file.h"
#include "base/text.h"
#include "geo/databases.h"
#include "server/model/geography.h"
#include "server/model/zone_alias_region.h"
#include "server/sources/config/alias_checks.h"
#include "server/sources/config/cname_checks.h"
#include "server/sources/config/file_reader.h"
#include "server/sources/config/key_loading.h"
#include "server/sources/config/latency_section.h"
#include "server/sources/config/secondary_keys.h"
#include "server/sources/config/transfer_keys.h"
#include "server/sources/config/zone_loading.h"
#include "server/sources/config/zone_reading.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::config {
namespace {

using SharedLatencyMap = std::shared_ptr<const geo::LatencyMap>;
using AtlasResult = Result<std::shared_ptr<const geo::Atlas>>;

// So that a cluster's first object does not wait for a database to be read.
bool templates_need_geography(const Settings& settings) {
  return settings.kubernetes &&
         std::ranges::any_of(settings.kubernetes->templates, [](const auto& entry) {
           return entry.second.pool->needs_geography();
         });
}

std::vector<GeoDatabase> databases_to_use(const Settings& settings) {
  if (!settings.databases.empty() ||
      !(model::needs_geography(*settings.model) || templates_need_geography(settings))) {
    return settings.databases;
  }
  return {{geo::bundled_database_path(),
           {{settings.path}, "geo.databases is not set, so the bundled database is needed"}}};
}

AtlasResult compile_atlas(const geo::AtlasSpec& spec) {
  AtlasResult atlas = Error{};
  const Status fitted = within_memory([&] { atlas = geo::Atlas::compile(spec); });
  return fitted ? atlas : failure("{} while reading the geo databases", fitted.error().message);
}

// Compiles the atlas on another thread, unless the previous one will do.
class AtlasJob {
 public:
  AtlasJob(const Settings& settings, Diagnostics& diagnostics, const Configuration* previous)
      : databases_(databases_to_use(settings)) {
    geo::AtlasSpec spec = model::atlas_spec(*settings.model);
    for (const GeoDatabase& database : databases_) {
      if (const auto stamp = stamp_file(database.path)) {
        spec.databases.push_back(database.path);
        stamps_.push_back(*stamp);
      } else {
        database.origin.error(diagnostics, stamp.error().message);
      }
    }
    views_ = model::atlas_views(*settings.model, spec);
    if (previous != nullptr && previous->database_stamps == stamps_ &&
        previous->catalog->atlas->spec() == spec) {
      atlas_ = previous->catalog->atlas;
    } else {
      compiling_ = std::async(std::launch::async, compile_atlas, std::move(spec));
    }
  }

  [[nodiscard]] const std::vector<FileStamp>& stamps() const { return stamps_; }

  // Null after an error.
  std::shared_ptr<const geo::Atlas> finish(const SharedLatencyMap& map, Diagnostics& diagnostics) {
    const AtlasResult atlas = atlas_ ? atlas_ : compiling_.get();
    if (!atlas) {
      blamed_for(atlas.error().message).error(diagnostics, atlas.error().message);
      return nullptr;
    }
    for (const std::string& warning : (*atlas)->warnings()) {
      blamed_for(warning).warning(diagnostics, warning);
    }
    return geo::Atlas::with_latency_map(*atlas, map, views_);
  }

 private:
  [[nodiscard]] Origin blamed_for(const std::string& message) const {
    for (const GeoDatabase& database : databases_) {
      if (message.find(database.path) != std::string::npos) return database.origin;
    }
    return {};
  }

  std::vector<GeoDatabase> databases_;
  std::vector<FileStamp> stamps_;
  std::vector<geo::ViewSpec> views_;
  std::shared_ptr<const geo::Atlas> atlas_;
  std::future<AtlasResult> compiling_;
};

// A map that comes from no file is the daemon's to replace. So is a bad one at a start from the
// last good configuration, since the daemon has a copy of the last good map.
SharedLatencyMap latency_map_for(const Settings& settings, Diagnostics& diagnostics,
                                 const Configuration* previous, bool is_last_good) {
  if (!settings.latency) return nullptr;
  const std::string& path = settings.latency->map_file;
  if (path.empty()) return previous != nullptr ? previous->catalog->atlas->latency_map() : nullptr;
  Diagnostics ignored;
  return read_latency_map(path, *settings.model, is_last_good ? ignored : diagnostics);
}

std::vector<query::CookieSecret> cookie_secrets(const Settings& settings,
                                                const Configuration* previous) {
  if (!settings.cookie_secrets.empty()) return settings.cookie_secrets;
  if (previous != nullptr && previous->settings.cookie_secrets.empty()) {
    return previous->catalog->cookie_secrets;
  }
  query::CookieSecret secret;
  CHECK(sodium_init() >= 0);
  randombytes_buf(secret.data(), secret.size());
  return {secret};
}

// For the sake of those that come by $INCLUDE.
void note_zone_files(const ZoneReadings& readings, Inputs& inputs) {
  for (const auto& reading : readings) {
    if (!reading) continue;
    for (const auto& [key, file] : reading->files()) {
      if (file.stamp) inputs.stamps.emplace(file.path, file.stamp);
      inputs.note(file.path);
    }
  }
}

std::optional<Configuration> load_within_memory(
    const std::string& path, Diagnostics& diagnostics,
    const std::function<std::optional<Configuration>()>& load) {
  const size_t errors_before = diagnostics.error_count();
  std::optional<Configuration> configuration;
  if (const Status fitted = within_memory([&] { configuration = load(); }); !fitted) {
    diagnostics.error({path}, fitted.error().message +
                                  " while loading it and the files that it names; allow the "
                                  "process more, bearing in mind that a reload holds two copies");
  }
  if (diagnostics.error_count() != errors_before) return std::nullopt;
  return configuration;
}

}  // namespace

std::optional<Configuration> compile_catalog(Settings settings, Diagnostics& diagnostics,
                                             const Configuration* previous, Time now,
                                             const FilesByKey& stand_ins, Inputs* inputs) {
  const size_t errors_before = diagnostics.error_count();
  std::optional<AtlasJob> atlas_job(std::in_place, settings, diagnostics, previous);
  const size_t regions = settings.model->regions.size();
  auto [zones, readings] = load_zones(settings, diagnostics, previous, now, stand_ins);
  if (inputs != nullptr) note_zone_files(readings, *inputs);
  // The first ALIAS line brings a region with it.
  if (settings.model->regions.size() != regions && diagnostics.error_count() == errors_before) {
    atlas_job.emplace(settings, diagnostics, previous);
  }
  const bool is_last_good = previous == nullptr && stand_ins.contains(file_key(settings.path));
  auto atlas = atlas_job->finish(latency_map_for(settings, diagnostics, previous, is_last_good),
                                 diagnostics);
  if (diagnostics.error_count() != errors_before) return std::nullopt;
  if (previous != nullptr) {
    warn_of_broken_trust(settings, zones, previous->catalog->zones, now, diagnostics);
  }

  auto catalog = std::make_shared<query::Catalog>(query::Catalog{
      std::move(zones), settings.model, std::move(atlas), settings.nsid,
      cookie_secrets(settings, previous), settings.tsig_keys, keyless_secondaries(settings)});
  add_primaries(settings, catalog->unsigned_peers);
  check_aliases(settings, *catalog, diagnostics);
  check_cnames(settings, *catalog, diagnostics);
  if (diagnostics.error_count() != errors_before) return std::nullopt;
  return Configuration{std::move(settings), std::move(catalog), atlas_job->stamps(),
                       std::move(readings)};
}

std::optional<Configuration> load_configuration(const std::string& path, Diagnostics& diagnostics,
                                                const Configuration* previous, Time now) {
  FileReader files;
  return load_configuration(path, files, diagnostics, previous, now);
}

std::optional<Configuration> load_configuration(const std::string& path, FileReader& files,
                                                Diagnostics& diagnostics,
                                                const Configuration* previous, Time now) {
  files.inputs.main_file = path;
  files.inputs.note(path);
  // A pipe can be read once. To wait for a second writer would hold up every later reload.
  if (const auto file = open_regular_file(path, SIZE_MAX); previous != nullptr && !file) {
    diagnostics.error({}, file.error().message);
    return std::nullopt;
  }
  return load_within_memory(path, diagnostics, [&] {
    const auto model = previous != nullptr ? previous->catalog->model : model::Model::empty();
    Settings settings = read_partial_settings(path, diagnostics, model, files);
    auto loaded = compile_catalog(std::move(settings), diagnostics, previous, now, files.stand_ins,
                                  files.is_watched ? &files.inputs : nullptr);
    if (!loaded) return loaded;
    const auto all = std::make_shared<SourceFiles>(files.seen);
    for (const auto& reading : loaded->zone_readings) {
      if (reading) all->by_key.insert(reading->files().begin(), reading->files().end());
    }
    loaded->files = all;
    return loaded;
  });
}

std::optional<Configuration> reload_geo_databases(const Configuration& previous,
                                                  Diagnostics& diagnostics) {
  return load_within_memory(previous.settings.path, diagnostics, [&] {
    AtlasJob atlas_job(previous.settings, diagnostics, &previous);
    const auto catalog = std::make_shared<query::Catalog>(*previous.catalog);
    catalog->atlas = atlas_job.finish(previous.catalog->atlas->latency_map(), diagnostics);
    return Configuration{previous.settings, catalog, atlas_job.stamps(), previous.zone_readings,
                         previous.files};
  });
}

std::string describe(const Configuration& configuration) {
  const Settings& settings = configuration.settings;
  return fmt::format("{}, {}, {}", counted(settings.zones.size(), "zone"),
                     counted(model::declared_regions(settings.model->regions).size(), "region"),
                     counted(settings.model->services.size(), "service"));
}

}  // namespace gslb::config
