#include "server/store/records.h"

#include <fmt/ranges.h>
#include <sodium.h>

#include <array>
#include <vector>

namespace gslb::store {
namespace {

std::string_view kind_name(steering::Notice::Kind kind) {
  using enum steering::Notice::Kind;
  switch (kind) {
    case kEndpointUp:
      return "endpoint_up";
    case kEndpointDown:
      return "endpoint_down";
    case kAllDown:
      return "all_down";
    case kShedding:
      return "shedding";
    case kSheddingEnded:
      return "shedding_ended";
    case kFeedFault:
      return "feed_fault";
    case kFeedRestored:
      return "feed_restored";
    case kFeedSlow:
      return "feed_slow";
    case kEjected:
      return "ejected";
    case kEjectionEnded:
      return "ejection_ended";
    case kProbesLate:
      return "probes_late";
    case kProbesOnTime:
      return "probes_on_time";
    case kOutvoted:
      return "outvoted";
  }
  return "";
}

}  // namespace

HistoryEntry history_entry(Time at, std::string_view kind, std::string message, std::string actor) {
  return {random_hex(8), at, std::string(kind), std::move(message), std::move(actor)};
}

HistoryEntry history_entry(Time at, const steering::Notice& notice) {
  HistoryEntry entry = history_entry(at, kind_name(notice.kind), notice.message);
  entry.region = notice.region;
  entry.service = notice.service;
  entry.endpoint = notice.endpoint;
  return entry;
}

HistoryEntry history_entry(Time at, const steering::Drain& order, std::string_view kind,
                           std::string message, std::string actor) {
  HistoryEntry entry = history_entry(at, kind, std::move(message), std::move(actor));
  entry.region = order.region;
  entry.service = order.service;
  entry.endpoint = order.endpoint;
  return entry;
}

const char* stored_name(steering::OrderKind kind) {
  constexpr std::array kNames{"drains", "force_ups", "holds"};
  return kNames[static_cast<size_t>(kind)];
}

std::string new_order_id() { return random_hex(6); }

void log_entry(LogLevel level, const HistoryEntry& entry) {
  const auto fields = std::to_array<LogField>({{"event", entry.kind},
                                               {"actor", entry.actor},
                                               {"region", entry.region},
                                               {"service", entry.service},
                                               {"endpoint", entry.endpoint}});
  log_line(level, entry.actor.empty() ? entry.message : entry.actor + ' ' + entry.message, fields);
}

std::string random_hex(size_t bytes) {
  CHECK(sodium_init() >= 0);
  std::vector<uint8_t> random(bytes);
  randombytes_buf(random.data(), random.size());
  return fmt::format("{:02x}", fmt::join(random, ""));
}

}  // namespace gslb::store
