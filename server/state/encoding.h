#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "server/state/records.h"
#include "server/steering/engine.h"

// The stored forms: JSON, with times in microseconds since the Unix epoch. Unknown fields are
// ignored. Whatever holds them carries the version.
namespace gslb {

std::string encode_drain(const Drain& drain);
Result<Drain> decode_drain(std::string_view text);

std::string encode_history_entry(const HistoryEntry& entry);
Result<HistoryEntry> decode_history_entry(std::string_view text);

std::string encode_receipt(const Receipt& receipt);
Result<Receipt> decode_receipt(std::string_view text);

std::string encode_health(const RememberedHealth& health);
Result<RememberedHealth> decode_health(std::string_view text);

// Leaves out what the controller relearns from a few reports.
std::string encode_loads(const RememberedLoads& loads);
Result<RememberedLoads> decode_loads(std::string_view text);

}  // namespace gslb
