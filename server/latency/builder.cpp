#include "server/latency/builder.h"

#include <filesystem>
#include <unordered_map>

#include "base/memory.h"
#include "base/regular_file.h"
#include "base/text.h"

namespace gslb::latency {
namespace {

constexpr size_t kMaxStoredBytes = size_t{256} << 20;
// Then comes Builder::keeps_until_ on the same line, and then the holds' own stored form.
constexpr std::string_view kHoldsHeading = "gslbd latency holds 1 ";
// So that asking for reports over and over leaves most of the time for samples.
constexpr int kReportLifetimeOverCost = 10;

geo::SampleLimits limits_for(Duration interval) {
  geo::SampleLimits limits;
  limits.spacing = std::min(limits.spacing, interval);
  return limits;
}

// A file that is not there is no failure.
Status read_stored(const std::string& path, const std::function<Status(std::string_view)>& read) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return {};
  const Result<std::string> bytes = read_regular_file(path, kMaxStoredBytes);
  const Status taken = bytes ? read(*bytes) : bytes.error();
  return taken ? taken : failure("going on without {}: {}", path, taken.error().message);
}

}  // namespace

Builder::Builder(std::string folder, Duration interval, std::vector<std::string>& warnings)
    : folder_(std::move(folder)), samples_({}, limits_for(interval)) {
  const auto read_samples = [&](std::string_view bytes) -> Status {
    Result<geo::SampleTable> table = geo::SampleTable::from_bytes(bytes, limits_for(interval));
    if (!table) return table.error();
    samples_ = *std::move(table);
    return {};
  };
  for (const Status& read :
       {read_stored(folder_ + '/' + kSamplesFile, read_samples),
        read_stored(folder_ + '/' + kHoldsFile, std::bind_front(&Builder::read_holds, this))}) {
    if (!read) warnings.push_back(read.error().message);
  }
  if (samples_.size() == 0) keeps_until_.reset();
}

Status Builder::read_holds(std::string_view bytes) {
  const size_t end = bytes.find('\n');
  if (!bytes.starts_with(kHoldsHeading) || end == std::string_view::npos) {
    return failure("it is damaged, or of a later release");
  }
  const Result<Time> until = parse_rfc3339(bytes.substr(0, end).substr(kHoldsHeading.size()));
  if (!until) return failure("it is damaged");
  Result<geo::HoldState> holds = geo::HoldState::from_bytes(bytes.substr(end + 1));
  if (!holds) return holds.error();
  holds_ = *std::move(holds);
  keeps_until_ = *until;
  return {};
}

void Builder::set_regions(const std::vector<std::string>& regions) {
  if (samples_.regions() == regions) return;
  samples_.set_regions(regions);
  report_.reset();
}

void Builder::take(Batch& batch, Time now) {
  const std::vector<std::string_view> names(samples_.regions().begin(), samples_.regions().end());
  std::unordered_map<std::string_view, geo::RegionId> ids;
  for (const std::string_view name : names) ids.emplace(name, ids.size());

  Outcome& outcome = batch.outcome;
  for (const Sample& sample : batch.samples) {
    const auto id = ids.find(sample.region);
    if (id == ids.end()) {
      // Only the first is shown, and a suggestion is dear.
      const bool is_first = outcome.tally[Fate::kUnknownRegion] == 0;
      outcome.skip(Fate::kUnknownRegion,
                   fmt::format("unknown region \"{}\"{}", sample.region,
                               is_first ? did_you_mean(sample.region, names) : ""));
      continue;
    }
    switch (samples_.add({now, sample.subnet, id->second, sample.ms})) {
      case geo::Intake::kKept:
        ++outcome.tally[Fate::kKept];
        break;
      case geo::Intake::kTooSoon:
        ++outcome.tally[Fate::kSurplus];
        break;
      case geo::Intake::kInvalid:
        outcome.skip(Fate::kMalformed, "the builder's clock is out of range");
        break;
      case geo::Intake::kBlockFull:
        outcome.skip(Fate::kNoRoom, "its block has as many subnets as it may");
        break;
      case geo::Intake::kTableFull:
        outcome.skip(Fate::kNoRoom, "the table of subnets is full");
        break;
    }
    has_unsaved_samples_ = true;
  }
}

Time Builder::keeps_until(const geo::Atlas& atlas, Time now) const {
  return keeps_until_.value_or(atlas.latency_map() ? now + geo::SampleLimits().lifetime : Time());
}

Result<geo::MapBuild> Builder::foresee(const geo::Atlas& atlas, Time now, bool is_step) const {
  Result<geo::MapBuild> next = Error{};
  const Status fitted = within_memory([&] {
    const Result<geo::Geography> geography = geo::Geography::open(atlas.spec());
    if (!geography) return void(next = geography.error());
    next = geo::build_next_map(
        samples_, *geography, now, atlas.latency_map().get(), holds_,
        {.keeps_unmeasured = now < keeps_until(atlas, now), .is_step = is_step});
  });
  if (!fitted) return fitted.error();
  return next;
}

Result<Builder::Built> Builder::build(const geo::Atlas& atlas, Time now, bool is_step) {
  samples_.expire(now);
  // A builder that has come back empty must neither wipe the map nor pass it off as fresh.
  if (samples_.size() == 0 && (!atlas.latency_map() || now < keeps_until(atlas, now))) {
    return Built{};
  }
  const Time began = steady_now();
  Result<geo::MapBuild> next = foresee(atlas, now, is_step);
  if (!next) return next.error();
  keeps_until_ = keeps_until(atlas, now);
  holds_ = std::move(next->holds);
  has_unsaved_holds_ = true;
  report_ = next->report;
  report_expires_ = now + kReportLifetimeOverCost * (steady_now() - began);
  return Built{std::move(next->map), std::move(next->report), next->has_waiting_moves};
}

Result<geo::LatencyReport> Builder::report(const geo::Atlas& atlas, Time now) {
  if (report_ && now < report_expires_) return *report_;
  const Time began = steady_now();
  Result<geo::MapBuild> next = foresee(atlas, now, /*is_step=*/false);
  if (!next) return next.error();
  report_ = std::move(next->report);
  report_expires_ = now + kReportLifetimeOverCost * (steady_now() - began);
  return *report_;
}

Status Builder::save() {
  Status saved;
  const auto write = [&](const char* name, const std::string& bytes) {
    const Status written = replace_file(folder_ + '/' + name, bytes, 0600);
    if (!written) saved = written;
    return written.ok();
  };
  const Status fitted = within_memory([&] {
    if (has_unsaved_samples_) has_unsaved_samples_ = !write(kSamplesFile, samples_.to_bytes());
    if (!has_unsaved_holds_) return;
    const std::string heading = fmt::format("{}{}\n", kHoldsHeading, format_rfc3339(*keeps_until_));
    has_unsaved_holds_ = !write(kHoldsFile, heading + holds_.to_bytes());
  });
  return fitted ? saved : fitted;
}

}  // namespace gslb::latency
