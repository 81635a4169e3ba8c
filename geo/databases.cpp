#include "geo/databases.h"

#include <filesystem>

#include "base/program.h"
#include "geo/tree_walk.h"

namespace gslb::geo {
namespace {

struct Leaf {
  MmdbRecord record;
  int length = 0;
};

Leaf find_leaf(const MmdbFile& file, const IpAddress& address) {
  const Family family = address.family();
  MmdbFile::Link link = file.root(family);
  int length = 0;
  for (; link.kind == MmdbFile::Link::Kind::kNode && length < address_bits(family); ++length) {
    link = file.children(link.target, family)[(to_bits(address) & bit_after(length)) != 0 ? 1 : 0];
  }
  if (link.kind != MmdbFile::Link::Kind::kRecord) return {};
  const auto record = file.record(link.target);
  return record ? Leaf{*record, length} : Leaf{};
}

}  // namespace

std::string bundled_database_path() {
  constexpr std::string_view kFromPrefix = "share/gslbd/countries.mmdb";
  // Programs are one folder below the prefix or the build tree; test programs are two.
  const auto prefix = std::filesystem::path(program_folder()).parent_path();
  std::error_code unreadable;
  const bool higher_up = !exists(prefix / kFromPrefix, unreadable) &&
                         exists(prefix.parent_path() / kFromPrefix, unreadable);
  return (higher_up ? prefix.parent_path() : prefix) / kFromPrefix;
}

Result<GeoDatabases> GeoDatabases::open(std::span<const std::string> paths) {
  GeoDatabases databases;
  for (const std::string& path : paths) {
    auto file = MmdbFile::open(path);
    if (!file) return file.error();
    databases.files_.push_back(std::move(*file));
  }
  return databases;
}

std::vector<std::string> GeoDatabases::warnings() const {
  std::vector<std::string> warnings;
  for (const MmdbFile& file : files_) {
    if (auto warning = file.warning()) warnings.push_back(std::move(*warning));
  }
  return warnings;
}

std::optional<Location> GeoDatabases::locate(const IpAddress& address) const {
  std::optional<Location> best;
  auto best_evidence = MmdbRecord::Evidence::kNone;
  for (const MmdbFile& file : files_) {
    const Leaf leaf = find_leaf(file, address);
    if (leaf.record.evidence <= best_evidence) continue;
    best_evidence = leaf.record.evidence;
    best = {leaf.record.place, file.path(),
            Prefix{address.masked(leaf.length), static_cast<uint8_t>(leaf.length)}};
  }
  if (best || address.is_v4()) return best;
  for (const Ipv4Carrier& carrier : kIpv4Carriers) {
    if (carrier.contains(to_bits(address))) {
      return locate(to_address(Family::kIpv4, carrier.inner(to_bits(address))));
    }
  }
  return std::nullopt;
}

Status GeoDatabases::walk(const Visitor& visit, PlaceDetail detail) const {
  return walk_trees(files_, visit, detail);
}

}  // namespace gslb::geo
