#include "server/store/objects.h"

#include <algorithm>
#include <set>

namespace gslb::store {
namespace {

constexpr std::array<std::string_view, 5> kObjectKindWords{"pool", "service", "records", "serial",
                                                           "setting"};

}  // namespace

std::string_view to_string(ObjectKind kind) {
  return kObjectKindWords.at(static_cast<size_t>(kind));
}

std::optional<ObjectKind> parse_object_kind(std::string_view word) {
  const auto* found = std::ranges::find(kObjectKindWords, word);
  if (found == kObjectKindWords.end()) return std::nullopt;
  return static_cast<ObjectKind>(found - kObjectKindWords.begin());
}

std::string ObjectKey::label() const { return std::string(to_string(kind)) + " " + name; }

const ObjectSet::Tables& ObjectSet::empty_tables() {
  static const Tables empty;
  return empty;
}

std::shared_ptr<const Object> ObjectSet::find(const ObjectKey& key) const {
  const Table& table = *tables_.at(static_cast<size_t>(key.kind));
  const Object* object = table.ids.find(key.name, table.objects);
  return object != nullptr ? table.objects.share(object->id) : nullptr;
}

const model::IdTable<Object>& ObjectSet::all(ObjectKind kind) const {
  return tables_.at(static_cast<size_t>(kind))->objects;
}

size_t ObjectSet::size() const {
  size_t count = 0;
  for (const ObjectKind kind : kStoredKinds) count += all(kind).size();
  return count;
}

void ObjectSet::for_each(const std::function<void(const Object&)>& visit) const {
  for (const ObjectKind kind : kStoredKinds) {
    for (const Object& object : all(kind)) visit(object);
  }
}

void ObjectSet::put(const ObjectKey& key, Content content, RevisionNumber changed_by,
                    std::string writer) {
  Table& table = tables_.at(static_cast<size_t>(key.kind)).edit();
  const Object* existing = table.ids.find(key.name, table.objects);
  const uint32_t id = existing != nullptr ? existing->id : table.objects.take_id();
  if (existing == nullptr) table.ids.add(key.name, id);
  table.objects.put(id, std::make_shared<Object>(
                            Object{key, std::move(content), changed_by, std::move(writer), id}));
}

void ObjectSet::remove(const ObjectKey& key) {
  const std::shared_ptr<const Object> object = find(key);
  if (!object) return;
  Table& table = tables_.at(static_cast<size_t>(key.kind)).edit();
  table.ids.remove(object->name, object->id);
  table.objects.remove(object->id);
}

void ObjectSet::for_each_change(const ObjectSet& earlier, const Visit& visit) const {
  // The same object may have another id in a set that was built afresh.
  std::set<ObjectKey> suspects;
  for (const ObjectKind kind : kStoredKinds) {
    all(kind).for_each_change(earlier.all(kind), [&](const Object* was, const Object* is) {
      if (was != nullptr) suspects.insert(*was);
      if (is != nullptr) suspects.insert(*is);
    });
  }
  for (const ObjectKey& key : suspects) {
    const auto was = earlier.find(key);
    const auto is = find(key);
    if (!was || !is || was->content != is->content) visit(key);
  }
}

}  // namespace gslb::store
