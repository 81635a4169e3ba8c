#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/model/id_table.h"

// The services, pools and records that were written at run time, as they were written.
namespace gslb::store {

// Counts from 1. Zero is the time before any change.
using RevisionNumber = int64_t;

inline constexpr size_t kMaxObjectBytes = size_t{256} << 10;

enum class ObjectKind : uint8_t {
  kPool,
  kService,
  kRecords,  // All those of one type at one name.
  kSerial,   // How far writes have raised a zone's serial. Nobody writes it, or is shown it.
  kSetting,  // Any other part of the files. It is found only among the changes of a reload.
};
inline constexpr std::array kWritableKinds{ObjectKind::kPool, ObjectKind::kService,
                                           ObjectKind::kRecords};
inline constexpr std::array kStoredKinds{ObjectKind::kPool, ObjectKind::kService,
                                         ObjectKind::kRecords, ObjectKind::kSerial};

// "pool", "service", "records", "serial" or "setting", as they are stored and shown.
std::string_view to_string(ObjectKind kind);
std::optional<ObjectKind> parse_object_kind(std::string_view word);

struct ObjectKey {
  // For messages, as in "pool web".
  [[nodiscard]] std::string label() const;

  ObjectKind kind = ObjectKind::kService;
  std::string name;  // Folded. That of records is as in "www.example.com/TXT".

  auto operator<=>(const ObjectKey&) const = default;
};

// Both are JSON, which no store looks into.
struct Content {
  std::string body;  // Its keys.
  std::string ramp;  // Empty, unless its weights go gradually to those of the body.

  bool operator==(const Content&) const = default;
};

struct Object : ObjectKey {
  Content content;
  RevisionNumber revision = 0;  // The last to change it.
  std::string writer;           // Of that revision, in a fleet.
  uint32_t id = 0;              // Its ObjectSet's own.
};

// All the objects, as some revision left them. A copy is cheap, and so is finding what differs from
// the set that it was copied from.
class ObjectSet {
 public:
  using Visit = std::function<void(const ObjectKey&)>;

  [[nodiscard]] std::shared_ptr<const Object> find(const ObjectKey& key) const;
  // Valid until the set is next changed.
  [[nodiscard]] const model::IdTable<Object>& all(ObjectKind kind) const;
  [[nodiscard]] size_t size() const;
  void for_each(const std::function<void(const Object&)>& visit) const;

  void put(const ObjectKey& key, Content content, RevisionNumber changed_by,
           std::string writer = {});
  void remove(const ObjectKey& key);

  // Visits each key, once, that has other content in `earlier`, or that only one of the two has.
  void for_each_change(const ObjectSet& earlier, const Visit& visit) const;

  RevisionNumber revision = 0;
  // Which revisions of a fleet went into it. No store looks into this.
  CopyOnWrite<std::string> lineage;

 private:
  struct Table {
    model::IdTable<Object> objects;
    model::IdsByName ids;
  };

  using Tables = std::array<CopyOnWrite<Table>, kStoredKinds.size()>;

  static const Tables& empty_tables();

  Tables tables_ = empty_tables();
};

}  // namespace gslb::store
