// Any text gives a zone of well-formed records, or an error that says why not.

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

#include "base/check.h"
#include "zones/file/rdata_check.h"
#include "zones/file/zone_file.h"

namespace gslb {
namespace {

RegularFile memory_file(std::string_view text) {
  FileDescriptor file(memfd_create("zone", MFD_CLOEXEC));
  CHECK(file && write_all(file, text).ok() && lseek(file.get(), 0, SEEK_SET) == 0);
  return {std::move(file), text.size()};
}

void read_and_check(std::string_view input) {
  // No path in the input is ever opened: every include is whatever follows the first form feed.
  const size_t form_feed = std::min(input.find('\f'), input.size());
  int opened = 0;
  const zones::ZoneFileOptions options{
      .max_bytes = 1 << 20,
      .max_include_depth = 3,
      .max_includes = 8,
      .max_generated_records = 100,
      .open = [&](const std::string&, size_t) -> Result<RegularFile> {
        return memory_file(opened++ == 0 ? input.substr(0, form_feed)
                                         : input.substr(std::min(form_feed + 1, input.size())));
      }};

  const zones::Name origin = *zones::Name::parse("example.com");
  zones::ZoneBuilder builder(origin, {"fuzz.yaml"});
  Diagnostics diagnostics;
  zones::read_zone_file("fuzz.zone", origin, builder, diagnostics, options);
  const auto zone = builder.finish(diagnostics);
  CHECK((zone != nullptr) == (diagnostics.error_count() == 0));
  if (!zone) return;
  zone->for_each_record([&](const zones::Record& record) {
    const zones::RecordFormat* format = zones::format_of(record.type);
    CHECK(record.owner.is_within(origin) && record.ttl <= INT32_MAX);
    CHECK(format == nullptr || zones::has_layout(*format, record.rdata));
  });
}

}  // namespace
}  // namespace gslb

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gslb::read_and_check(gslb::zones::to_chars({data, size}));
  return 0;
}
