// Whatever an API server sends, as a page or as a watch: it reads the same however it is split, and
// its objects can be stored and read back.

#include <cstddef>
#include <cstdint>

#include "server/sources/kubernetes/document.h"
#include "server/sources/kubernetes/messages.h"
#include "server/sources/kubernetes/reflector.h"

namespace gslb::kubernetes {
namespace {

std::string stored_after(std::string_view bytes, size_t piece_size) {
  const Settings settings;
  const Time now(1h);
  Inventories inventories;
  Inventory& inventory = inventories["east"];
  for (const Kind kind : kKinds) {
    Reflector reflector("east", kind, Interest::kRequired, 1, now);
    reflector.tick(now);
    const std::string_view empty = R"({"items":[],"metadata":{"resourceVersion":"1"}})";
    const Result<Page> page = read_page(kind, bytes);
    reflector.finish(
        {.status = 200, .body = std::string(page && page->next.empty() ? bytes : empty)}, now);
    for (size_t at = 0; at < bytes.size() && reflector.receive(bytes.substr(at, piece_size));) {
      at += piece_size;
    }
    reflector.finish({.status = 200}, now);
    for (const Update& update : reflector.take_updates()) inventory.take(update, settings, now);
  }
  inventory.settle(
      settings, [](const std::string& /*name*/) { return Evidence::kPassing; }, now);
  return write_document(inventories);
}

}  // namespace
}  // namespace gslb::kubernetes

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gslb::kubernetes;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::string stored = stored_after(bytes, size);
  CHECK(stored == stored_after(bytes, 7));
  CHECK(read_document(stored).ok());
  return 0;
}
