#include "server/daemon/change_watch.h"

#include <algorithm>

#include "server/daemon/file_watch.h"
#include "server/daemon/open_writers.h"

namespace gslb::daemon {
namespace {

// Some writers never close their file.
constexpr int kLooksToAwaitWriter = 60;

FilesSeen look_at(const config::Inputs& inputs, OpenWriters* writers) {
  FilesSeen seen{inputs.look()};
  if (writers == nullptr) return seen;
  writers->follow(seen.stamps);
  seen.being_written = writers->list();
  seen.has_writer =
      !seen.being_written.empty() && std::ranges::any_of(seen.stamps, [&](const auto& file) {
        return seen.being_written.contains(real_path(file.first));
      });
  return seen;
}

}  // namespace

Status FilesSeen::vouch_for(const config::Inputs& inputs) const {
  const config::Stamps after = inputs.look();
  for (const auto& [path, stamp] : inputs.stamps) {
    // A file that has only now been named was not watched, but its times tell much the same.
    const auto watched = stamps.find(path);
    const bool was_still =
        watched != stamps.end()
            ? watched->second == stamp
            : !stamp || (stamp->is_settled(wall_now()) && !being_written.contains(real_path(path)));
    if (!was_still || after.at(path) != stamp) {
      return failure("{} may be half-written; it will be read again once it stops changing", path);
    }
  }
  return {};
}

ChangeWatch::ChangeWatch(Loop& loop, Patience patience, OnChanged on_changed)
    : loop_(loop),
      patience_(patience),
      on_changed_(std::move(on_changed)),
      timer_(loop, [this] { look(); }) {}

void ChangeWatch::watch(config::Inputs inputs) {
  inputs_ = std::make_shared<const config::Inputs>(std::move(inputs));
  reported_ = last_seen_ = nullptr;
  if (inputs_->stamps.empty()) {
    writers_ = nullptr;
    return timer_.stop();
  }
  if (patience_.awaits_writers && !writers_) writers_ = std::make_shared<OpenWriters>();
  timer_.repeat(look_period(inputs_->stamps.size()));
  look();
}

void ChangeWatch::look() {
  if (std::exchange(looking_, true)) return;
  const auto seen = std::make_shared<FilesSeen>();
  loop_.run_in_pool(
      [seen, inputs = inputs_, writers = writers_] { *seen = look_at(*inputs, writers.get()); },
      [this, seen, inputs = inputs_] {
        looking_ = false;
        if (inputs == inputs_) compare(seen);
      });
}

void ChangeWatch::compare(const std::shared_ptr<const FilesSeen>& seen) {
  const bool is_quiet = last_seen_ && last_seen_->stamps == seen->stamps;
  quiet_looks_ = is_quiet ? std::min(quiet_looks_ + 1, kLooksToAwaitWriter) : 0;
  last_seen_ = seen;
  const bool is_new = reported_ ? seen->stamps != reported_->stamps
                                : seen->stamps != inputs_->stamps || inputs_->were_changing;
  if (!is_new || !has_settled()) return;
  reported_ = seen;
  on_changed_(seen);
}

bool ChangeWatch::has_settled() const {
  const auto is_missing = [](const auto& file) { return !file.second; };
  if (patience_.awaits_missing && std::ranges::any_of(last_seen_->stamps, is_missing)) return false;
  return quiet_looks_ >= (last_seen_->has_writer ? kLooksToAwaitWriter : patience_.quiet_looks);
}

config::Inputs geo_databases_of(const config::Configuration& configuration) {
  const std::vector<std::string>& paths = configuration.catalog->atlas->spec().databases;
  // The bundled one has no stamp where only the API's objects have called for it.
  const size_t count = std::min(paths.size(), configuration.database_stamps.size());
  config::Inputs inputs;
  for (size_t index = 0; index < count; ++index) {
    inputs.stamps[paths[index]] = configuration.database_stamps[index];
  }
  return inputs;
}

}  // namespace gslb::daemon
