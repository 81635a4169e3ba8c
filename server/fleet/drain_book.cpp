#include "server/fleet/drain_book.h"

#include <algorithm>

namespace gslb::fleet {
namespace {

void forget_oldest_lifts(DrainBook& book) {
  const auto earlier = [](const auto& a, const auto& b) { return a.second < b.second; };
  while (book.lifted.size() > DrainBook::kLiftsKept) {
    const auto oldest = std::ranges::min_element(book.lifted, earlier);
    book.horizon = std::max(book.horizon, oldest->second);
    book.lifted.erase(oldest);
  }
}

bool has_outlived(const DrainBook& book, const DrainBook::Entry& entry) {
  return entry.entered_at <= book.horizon && !book.entries.contains(entry.drain.id);
}

}  // namespace

// Times are kept in order whatever the nodes' clocks say, since the horizon relies on that.
void DrainBook::enter(const steering::Drain& drain, Time now, Source read_from) {
  if (lifted.contains(drain.id)) return;
  if (lineage.empty()) lineage = drain.id;
  entries.try_emplace(drain.id, Entry{drain, std::max(now, horizon + 1us), std::move(read_from)});
}

void DrainBook::lift(const std::string& id, Time now) {
  const auto entry = entries.extract(id);
  if (!entry) return;
  lifted[id] = std::max(now, entry.mapped().entered_at);
  forget_oldest_lifts(*this);
}

void DrainBook::merge(const DrainBook& copy, Time now) {
  if (lineage.empty()) lineage = copy.lineage;
  if (source.text.empty()) source = copy.source;
  if (lineage == copy.lineage) {
    std::erase_if(entries, [&](const auto& entry) { return has_outlived(copy, entry.second); });
    for (const auto& entry : copy.entries) {
      if (!has_outlived(*this, entry.second)) entries.insert(entry);
    }
    horizon = std::max(horizon, copy.horizon);
  } else {
    for (const auto& [id, entry] : copy.entries) enter(entry.drain, now, entry.source);
  }
  lifted.insert(copy.lifted.begin(), copy.lifted.end());
  std::erase_if(entries, [&](const auto& entry) { return lifted.contains(entry.first); });
  forget_oldest_lifts(*this);
}

std::vector<steering::Drain> DrainBook::drains() const {
  std::vector<steering::Drain> all;
  all.reserve(entries.size());
  for (const auto& [id, entry] : entries) all.push_back(entry.drain);
  return all;
}

}  // namespace gslb::fleet
