#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/copy_on_write.h"
#include "base/hash.h"

namespace gslb::model {

// Immutable objects, by ids that last. A copy is cheap, and so is finding what differs from one.
template <typename T>
class IdTable {
 public:
  using Id = uint32_t;

  // In order of id.
  class Iterator {
   public:
    Iterator(const IdTable& table, Id id) : table_(&table), id_(id) { skip_vacancies(); }

    const T& operator*() const { return (*table_)[id_]; }
    void operator++() {
      ++id_;
      skip_vacancies();
    }
    bool operator==(const Iterator&) const = default;

   private:
    void skip_vacancies() {
      while (id_ < table_->id_limit() && table_->find(id_) == nullptr) ++id_;
    }

    const IdTable* table_;
    Id id_;
  };

  [[nodiscard]] Iterator begin() const { return {*this, 0}; }
  [[nodiscard]] Iterator end() const { return {*this, id_limit()}; }
  [[nodiscard]] size_t size() const { return id_limit() - vacant_->size(); }
  // Above every id: the size for a vector that goes by them.
  [[nodiscard]] Id id_limit() const noexcept { return static_cast<Id>(slots_.size()); }

  const T& operator[](Id id) const noexcept { return *slots_[id]; }
  [[nodiscard]] const T* find(Id id) const { return id < id_limit() ? slots_[id].get() : nullptr; }

  [[nodiscard]] const std::shared_ptr<const T>& share(Id id) const { return slots_[id]; }

  // The caller must put() something there.
  Id take_id() {
    if (vacant_->empty()) return id_limit();
    const Id id = vacant_->back();
    vacant_.edit().pop_back();
    return id;
  }
  void put(Id id, std::shared_ptr<const T> object) { slots_.edit(id) = std::move(object); }
  void remove(Id id) {
    slots_.edit(id) = nullptr;
    vacant_.edit().push_back(id);
  }

  // Calls visit(was, is) for each id whose object is another than in `earlier`. Either may be null,
  // and where the id has been used again the two have nothing to do with each other.
  template <typename Visit>
  void for_each_change(const IdTable& earlier, Visit visit) const {
    slots_.for_each_unshared(earlier.slots_, [&](Id id) {
      if (earlier.find(id) != find(id)) visit(earlier.find(id), find(id));
    });
  }

 private:
  ChunkedVector<std::shared_ptr<const T>> slots_;
  CopyOnWrite<std::vector<Id>> vacant_;
};

// Finds the objects of an IdTable by their `name`. A copy is cheap.
class IdsByName {
 public:
  template <typename T>
  [[nodiscard]] const T* find(std::string_view name, const IdTable<T>& table) const {
    const uint64_t hash = stable_hash(name);
    const Shard& shard = *shards_[hash % kShards];
    for (auto at = std::ranges::lower_bound(shard, Entry{hash, 0});
         at != shard.end() && at->first == hash; ++at) {
      if (table[at->second].name == name) return &table[at->second];
    }
    return nullptr;
  }

  void add(std::string_view name, uint32_t id) {
    const Entry entry{stable_hash(name), id};
    Shard& shard = shards_[entry.first % kShards].edit();
    shard.insert(std::ranges::lower_bound(shard, entry), entry);
  }

  void remove(std::string_view name, uint32_t id) {
    const Entry entry{stable_hash(name), id};
    Shard& shard = shards_[entry.first % kShards].edit();
    shard.erase(std::ranges::lower_bound(shard, entry));
  }

 private:
  static constexpr size_t kShards = 32;

  using Entry = std::pair<uint64_t, uint32_t>;  // A name's hash, and its id.
  using Shard = std::vector<Entry>;             // Sorted.

  std::array<CopyOnWrite<Shard>, kShards> shards_;
};

}  // namespace gslb::model
