#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/ip.h"
#include "base/result.h"
#include "geo/place.h"

struct MMDB_s;

namespace gslb::geo {

// A place's country and continent take longer to read than its coordinates, and may be left out.
enum class PlaceDetail { kCoordinates, kAll };

// What a record says of where its networks are.
struct MmdbRecord {
  enum class Evidence : uint8_t {
    kNone,
    kRegistration,  // Only the country in which the network's owner is registered.
    kLocation,
  };

  Evidence evidence = Evidence::kNone;
  Place place;
};

// A private copy of a MaxMind DB file, which nothing done to the original can disturb.
class MmdbFile {
 public:
  static constexpr size_t kMaxBytes = size_t{2} << 30;
  static constexpr std::string_view kStrayLink = "its search tree points outside it";

  // An edge of the search tree.
  struct Link {
    enum class Kind : uint8_t { kEmpty, kNode, kRecord, kBroken };

    Kind kind = Kind::kEmpty;
    uint32_t target = 0;  // A node's number or a record's offset.

    bool operator==(const Link&) const = default;
  };

  // Refuses a file in which no record has a location.
  static Result<MmdbFile> open(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] uint32_t node_count() const;
  // If it looks like a city database, but its coordinates cannot be read.
  [[nodiscard]] std::optional<std::string> warning() const;

  [[nodiscard]] Link root(Family family) const;
  // In the IPv6 tree, every link to the IPv4 tree reads as empty.
  [[nodiscard]] std::array<Link, 2> children(uint32_t node, Family family) const;
  [[nodiscard]] Result<MmdbRecord> record(uint32_t offset,
                                          PlaceDetail detail = PlaceDetail::kAll) const;

  [[nodiscard]] Error corrupt(std::string_view symptom) const;

 private:
  struct Close {
    void operator()(MMDB_s* database) const noexcept;
  };

  MmdbFile(std::string path, std::unique_ptr<MMDB_s, Close> database);

  [[nodiscard]] Status require_a_location() const;

  std::string path_;
  std::unique_ptr<MMDB_s, Close> database_;
  Link ipv4_root_;
};

}  // namespace gslb::geo
