#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "server/query/catalog.h"
#include "server/sources/config/file_stamp.h"
#include "server/sources/config/settings.h"
#include "server/sources/config/source_files.h"

namespace gslb::config {

class ZoneReading;
struct Inputs;
// By position in Settings::zones; null for a zone without a file.
using ZoneReadings = std::vector<std::shared_ptr<const ZoneReading>>;

// A configuration file and everything that it names, loaded and ready to serve.
struct Configuration {
  // For one that came of a change to the present catalog.
  void set_catalog(std::shared_ptr<const query::Catalog> next) {
    settings.model = next->model;
    catalog = std::move(next);
  }

  Settings settings;
  std::shared_ptr<const query::Catalog> catalog;  // Never null. Its model is the settings' own.
  // Of `catalog->atlas->spec().databases`, from just before they were read.
  std::vector<FileStamp> database_stamps;
  ZoneReadings zone_readings;
  std::shared_ptr<const SourceFiles> files = std::make_shared<SourceFiles>();  // Never null.
};

// Each of these blocks while it reads, and gives nothing if it reported an error. To run out
// of memory is one, except in compile_catalog(). `previous` is what is being served, or null. It
// lends its atlas, if the same one is wanted and the databases have not changed, the unsigned
// zones whose files have not, and its random cookie secret. `now` is by the wall clock.

// Reads the zone files and geo databases. `inputs`, unless null, is given the former.
std::optional<Configuration> compile_catalog(Settings settings, Diagnostics& diagnostics,
                                             const Configuration* previous = nullptr,
                                             Time now = wall_now(),
                                             const FilesByKey& stand_ins = {},
                                             Inputs* inputs = nullptr);

// Reads the settings and compiles them. Errors in the settings do not hide those in the zones.
std::optional<Configuration> load_configuration(const std::string& path, Diagnostics& diagnostics,
                                                const Configuration* previous = nullptr,
                                                Time now = wall_now());
// The same through `files`, which may have stand-ins.
std::optional<Configuration> load_configuration(const std::string& path, FileReader& files,
                                                Diagnostics& diagnostics,
                                                const Configuration* previous, Time now);

// Reads the geo databases again, and no other file.
std::optional<Configuration> reload_geo_databases(const Configuration& previous,
                                                  Diagnostics& diagnostics);

// As in "2 zones, 3 regions, 1 service".
std::string describe(const Configuration& configuration);

}  // namespace gslb::config
