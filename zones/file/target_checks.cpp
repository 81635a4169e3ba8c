#include "zones/file/target_checks.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "zones/wire/rdata.h"

namespace gslb::zones {
namespace {

constexpr bool names_a_mailbox(RecordType type) {
  using enum RecordType;
  return type == kRp || type == kMinfo || type == kMg || type == kMr;
}

bool could_be_top_level(std::string_view label) {
  const auto is_letter = [](char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; };
  return label.starts_with("xn--") || (label.size() >= 2 && std::ranges::all_of(label, is_letter));
}

// The countries, and the domains under which most mail and hosting services are.
bool is_common_top_level(std::string_view label) {
  constexpr auto kCommon = std::to_array<std::string_view>(
      {"app",   "arpa",     "aws",    "biz",   "cloud",     "com",     "dev",  "edu",
       "email", "goog",     "gov",    "info",  "microsoft", "net",     "org",  "online",
       "site",  "xyz",      "google", "link",  "live",      "network", "page", "pro",
       "run",   "services", "shop",   "store", "systems",   "tech"});
  return label.size() == 2 || std::ranges::count(kCommon, to_lower(label)) > 0;
}

}  // namespace

bool ends_like_a_domain(RecordType type, std::string_view written) {
  const size_t dot = written.rfind('.');
  if (dot == written.npos || names_a_mailbox(type)) return false;
  const std::string_view last = written.substr(dot + 1);
  return could_be_top_level(last) && is_common_top_level(last);
}

void TargetChecks::add(const Record& record, std::string_view written, NameView origin,
                       const std::string& file, int line) {
  if (layout_of(record.type).names == 0 || names_a_mailbox(record.type)) return;
  const auto keep = [&](Kind kind) {
    if (files_.empty() || files_.back() != file) files_.push_back(file);
    checks_.push_back({kind, static_cast<uint8_t>(origin.size()),
                       static_cast<uint32_t>(files_.size() - 1), line});
    targets_.add(target_of(record.type, record.rdata).wire());
  };
  if (const size_t dot = written.rfind('.'); dot != written.npos && !origin.is_root()) {
    if (could_be_top_level(written.substr(dot + 1))) {
      keep(ends_like_a_domain(record.type, written) ? Kind::kRelativeWithTopLevelLabel
                                                    : Kind::kRelative);
    }
  }
  if (!is_binding(record.type)) return;
  const ServiceBinding binding(record.rdata);
  if (binding.has_address_hints() && !binding.points_at(record.owner)) keep(Kind::kHinted);
}

void TargetChecks::run(const ZoneSet& zones, Diagnostics& diagnostics) const {
  // A zone with errors is left out of the set, and so all its names would seem absent.
  const Zone* own = zones.find(zone_);
  if (own == nullptr || own->origin() != zone_.view()) return;
  auto check = checks_.begin();
  for (const Bytes wire : targets_.list()) {
    const Name target = Name::folded(NameView(wire));
    const Zone* zone = zones.find(target);
    const bool is_known = zone != nullptr && zone->can_answer();
    std::string doubt = is_known ? doubt_of(*check, target, zone->match(target)) : "";
    if (!doubt.empty()) diagnostics.warning({files_[check->file], check->line}, std::move(doubt));
    ++check;
  }
}

std::string TargetChecks::doubt_of(const Check& check, NameView target, const Match& match) {
  const bool is_wildcard = match.kind == Match::Kind::kWildcard;
  if (check.kind == Kind::kHinted) {
    if ((match.kind != Match::Kind::kExact && !is_wildcard) || !match.node.service()) return {};
    return fmt::format("these address hints lead clients past the steering of {}; remove them",
                       target.to_string());
  }
  // An absent name needs one of these two signs, and one that a wildcard covers needs both.
  const bool is_foreign = match.encloser_size <= check.origin_size;
  const bool seems_whole = check.kind == Kind::kRelativeWithTopLevelLabel;
  const bool is_suspect = match.kind == Match::Kind::kAbsent
                              ? is_foreign || seems_whole
                              : is_wildcard && is_foreign && seems_whole;
  if (!is_suspect) return {};
  return fmt::format("the target is read as {}, which {}; is a final dot missing?",
                     target.to_string(), is_wildcard ? "only a wildcard covers" : "does not exist");
}

}  // namespace gslb::zones
