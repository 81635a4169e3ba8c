#include "server/net/bpf/loader.h"

#include <bpf/libbpf.h>
#include <fcntl.h>

namespace gslb::net::bpf {
namespace {

FileDescriptor copy_of(int descriptor) {
  return FileDescriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
}

}  // namespace

Result<LoadedProgram> LoadedProgram::load(std::string_view object, const char* name,
                                          std::initializer_list<MapSize> sizes) {
  libbpf_set_print(nullptr);  // It would write to stderr, past the log.
  LoadedProgram loaded;
  loaded.object_.reset(bpf_object__open_mem(object.data(), object.size(), nullptr));
  bpf_object* const opened = loaded.object_.get();
  if (opened == nullptr) return system_failure("cannot read the BPF program");

  bpf_program* const wanted = bpf_object__find_program_by_name(opened, name);
  for (bpf_program* each = nullptr; (each = bpf_object__next_program(opened, each)) != nullptr;) {
    bpf_program__set_autoload(each, each == wanted);
  }
  for (const auto& [map, entries] : sizes) {
    bpf_map__set_max_entries(bpf_object__find_map_by_name(opened, map), entries);
  }
  if (bpf_object__load(opened) != 0) {
    return system_failure("cannot load the BPF program, which takes CAP_BPF and CAP_PERFMON");
  }
  loaded.program_ = bpf_program__fd(wanted);
  return loaded;
}

void LoadedProgram::close(bpf_object* object) { bpf_object__close(object); }

Status LoadedProgram::insert(const char* map, const void* key, size_t key_size,
                             uint32_t value) const {
  const bpf_map* const found = bpf_object__find_map_by_name(object_.get(), map);
  if (bpf_map__update_elem(found, key, key_size, &value, sizeof value, BPF_ANY) == 0) return {};
  return system_failure("cannot fill a BPF map");
}

FileDescriptor LoadedProgram::program() const { return copy_of(program_); }

FloodMaps LoadedProgram::flood_maps() const {
  const auto map = [this](const char* name) {
    return copy_of(bpf_object__find_map_fd_by_name(object_.get(), name));
  };
  return {map("gates"), map("facts"), map("names")};
}

}  // namespace gslb::net::bpf
