#include "tests/geo_fixtures/geo_fixtures.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "tools/geo_bundle/mmdb_writer.h"

namespace gslb {

std::string geo_database_bytes(std::vector<GeoFixtureRow> rows) {
  // In the file, IPv4 lies inside ::/96.
  std::ranges::stable_sort(rows, {}, [](const GeoFixtureRow& row) {
    const Prefix prefix = *Prefix::parse(row.prefix);
    return prefix.length - address_bits(prefix.address.family());
  });
  MmdbWriter writer({.type = "Test-City", .description = "A test fixture"});
  for (const GeoFixtureRow& row : rows) {
    const MmdbValue record = MmdbValue::map({
        {"country", MmdbValue::map({{"iso_code", MmdbValue::text(row.country)}})},
        {"location", MmdbValue::map({{"latitude", MmdbValue::float64(row.latitude)},
                                     {"longitude", MmdbValue::float64(row.longitude)}})},
    });
    writer.insert(*Prefix::parse(row.prefix), record);
  }
  return writer.bytes();
}

void write_geo_database(const std::string& path, std::vector<GeoFixtureRow> rows) {
  CHECK(replace_file(path, geo_database_bytes(std::move(rows))).ok());
}

TemporaryGeoDatabase::TemporaryGeoDatabase(std::vector<GeoFixtureRow> rows)
    : TemporaryGeoDatabase(Verbatim{}, geo_database_bytes(std::move(rows))) {}

TemporaryGeoDatabase TemporaryGeoDatabase::of_bytes(std::string_view bytes) {
  return {Verbatim{}, bytes};
}

TemporaryGeoDatabase::TemporaryGeoDatabase(Verbatim, std::string_view bytes)
    : path_(std::filesystem::temp_directory_path() / "gslb-geo-XXXXXX") {
  const FileDescriptor file(mkostemp(path_.data(), O_CLOEXEC));
  CHECK(file && write_all(file, bytes).ok());
}

TemporaryGeoDatabase::~TemporaryGeoDatabase() { unlink(path_.c_str()); }

}  // namespace gslb
