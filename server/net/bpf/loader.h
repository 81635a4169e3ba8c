#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/file.h"
#include "base/owner.h"
#include "base/result.h"
#include "server/net/flood_filter.h"

struct bpf_object;

namespace gslb::net::bpf {

// One program of an object, in the kernel, with the object's maps. They stay there for as long as
// anything holds a descriptor of theirs.
class LoadedProgram {
 public:
  struct MapSize {
    const char* map;
    size_t entries;
  };

  // `sizes` is for the maps that the source gives none.
  static Result<LoadedProgram> load(std::string_view object, const char* name,
                                    std::initializer_list<MapSize> sizes);

  template <typename Key>
  Status insert(const char* map, const Key& key, uint32_t value) const {
    return insert(map, &key, sizeof key, value);
  }

  // These give copies of the descriptors.
  [[nodiscard]] FileDescriptor program() const;
  [[nodiscard]] FloodMaps flood_maps() const;

 private:
  static void close(bpf_object* object);
  Status insert(const char* map, const void* key, size_t key_size, uint32_t value) const;

  Owner<bpf_object, close> object_;
  int program_ = -1;
};

}  // namespace gslb::net::bpf
