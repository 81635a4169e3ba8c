#include "server/config/zone_reading.h"

#include <algorithm>

#include "zones/file/zone_file.h"
#include "zones/rdata.h"
#include "zones/zone_draft.h"

namespace gslb {
namespace {

// Warnings about these depend on the service at their name, and only the file has their lines.
bool has_bindings(const Zone& zone, const Name& name) {
  const std::optional<Node> node = zone.find(Name::folded(name));
  return node && (node->find(RecordType::kHttps) || node->find(RecordType::kSvcb));
}

bool touch_bindings(const ZoneEdits& edits, const Zone& zone) {
  const auto is_bound = [&](const Name& name) { return has_bindings(zone, name); };
  return std::ranges::any_of(edits.unsteered, is_bound) ||
         std::ranges::any_of(edits.steered, is_bound, &SteeredName::name);
}

bool draws_warning(const Zone& zone, NameView nameserver) {
  Diagnostics found;
  check_nameserver(zone, nameserver, {}, found);
  return found.warning_count() > 0;
}

}  // namespace

ZoneReading::ZoneReading(const std::string& path, ZoneBuilder& builder, Time now)
    : targets_(builder.origin()) {
  // The stamp is of the very file that is read, even if its path is being pointed at another.
  const auto open_and_stamp = [&](const std::string& file, size_t max_bytes) {
    Result<RegularFile> opened = open_regular_file(file, max_bytes);
    const Result<FileStamp> stamp = opened ? stamp_file(opened->descriptor) : opened.error();
    if (stamp && stamp->is_settled(now)) stamps_.push_back(*stamp);
    return opened;
  };
  targets_ =
      read_zone_file(path, Name(builder.origin()), builder, messages_, {.open = open_and_stamp});
}

std::shared_ptr<const Zone> ZoneReading::finish(ZoneBuilder& builder) {
  std::shared_ptr<const Zone> zone = builder.finish(messages_);
  if (!zone) return nullptr;
  zone->for_each_node([&](NameView /*name*/, Node node) {
    const std::optional<RRset> hosts = node.find(RecordType::kNs);
    if (!hosts) return;
    for (const Bytes host : hosts->rdatas) {
      if (NameView(host).is_within(zone->origin())) nameservers_.add(host);
    }
  });
  return zone;
}

std::shared_ptr<const Zone> ZoneReading::reuse(const std::string& path,
                                               const std::shared_ptr<const Zone>& zone,
                                               const ZoneEdits& edits) const {
  if (zone->files().front() != path || !are_unchanged(zone->files())) return nullptr;
  if (edits.steered.empty() && edits.unsteered.empty()) return zone;
  if (touch_bindings(edits, *zone)) return nullptr;

  ZoneSet alone;
  alone.add(zone);
  Diagnostics without_lines;
  const std::optional<ZoneSet> edited = edit_zones(alone, edits, without_lines);
  if (!edited || !agree_on_nameservers(*zone, *edited->all().front())) return nullptr;
  return edited->all().front();
}

void ZoneReading::report(Diagnostics& diagnostics) const {
  const size_t errors = diagnostics.error_count() + messages_.error_count();
  const size_t warnings = diagnostics.warning_count() + messages_.warning_count();
  for (const auto& [severity, where, message] : messages_.entries()) {
    if (severity == Severity::kError) {
      diagnostics.error(where, message);
    } else {
      diagnostics.warning(where, message);
    }
  }
  // Those that were only counted there are past Diagnostics::kMaxKept here too.
  while (diagnostics.error_count() < errors) diagnostics.error({}, {});
  while (diagnostics.warning_count() < warnings) diagnostics.warning({}, {});
}

bool ZoneReading::are_unchanged(const std::vector<std::string>& files) const {
  return std::ranges::equal(files, stamps_, [](const std::string& file, const FileStamp& was) {
    const Result<FileStamp> is = stamp_file(file);
    return is && *is == was;
  });
}

// A service can be what gives a nameserver its address.
bool ZoneReading::agree_on_nameservers(const Zone& before, const Zone& after) const {
  for (const Bytes host : nameservers_.list()) {
    if (draws_warning(before, NameView(host)) != draws_warning(after, NameView(host))) return false;
  }
  return true;
}

}  // namespace gslb
