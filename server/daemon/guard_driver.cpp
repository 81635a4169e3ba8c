#include "server/daemon/guard_driver.h"

#include "base/log.h"
#include "base/memory.h"
#include "server/guards/removals.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::daemon {
namespace {

constexpr size_t kMostFilesShown = 20;

// The key of the file that a failure is due to; empty if none declares any part in it. A service
// may have been given a pool that was wrong all along, so a file that has changed comes first.
std::string file_behind(const guards::ProbeTrial::Failure& failure,
                        const config::Configuration& before, const config::Configuration& after) {
  const config::Settings& settings = after.settings;
  std::vector<std::string> keys;
  const auto add_pool = [&](const std::string& name) {
    const auto found = settings.pool_files.find(name);
    if (found != settings.pool_files.end()) keys.push_back(config::file_key(found->second));
  };
  if (failure.is_shared) add_pool(failure.pool);
  const model::Service& service = *settings.model->find_service(failure.service);
  if (service.source == kubernetes::kSource) keys.push_back(config::file_key(settings.path));
  if (service.source == config::kFileSource) {
    keys.push_back(config::file_key(settings.service_origins[service.id].where.file));
  }
  service.pool->for_each_level([&](const model::Pool& level) {
    if (level.is_shared) add_pool(level.name);
  });
  const auto changed = std::ranges::find_if(keys, [&](const std::string& key) {
    const config::SourceFile* was = before.files->find(key);
    const config::SourceFile* is = after.files->find(key);
    return is != nullptr && (was == nullptr || was->digest != is->digest);
  });
  if (changed != keys.end()) return *changed;
  return keys.empty() ? "" : keys.front();
}

}  // namespace

struct GuardDriver::Review {
  [[nodiscard]] std::vector<guards::ProbeTrial::Failure> failures() const {
    return trial ? trial->failures() : std::vector<guards::ProbeTrial::Failure>();
  }

  steering::State served;
  guards::Objections objections;
  std::shared_ptr<guards::ProbeTrial> trial;
};

GuardDriver::GuardDriver(Loop& loop, const steering::Engine& engine, store::StateKeeper& keeper,
                         const store::StateFolder& folder, const guards::FirstLoad& first)
    : loop_(loop),
      engine_(engine),
      keeper_(keeper),
      folder_(folder),
      trials_(loop),
      watch_(loop),
      has_copy_(first.has_copy),
      refusals_(first.refusals),
      overridden_(first.overridden) {}

void GuardDriver::stop() {
  is_stopped_ = true;
  trials_.stop();
  watch_.stop();
}

void GuardDriver::conduct(std::function<void(Review&)> judge,
                          std::function<void(Review&)> conclude) {
  const auto review = std::make_shared<Review>(Review{engine_.state(steady_now())});
  const Task finish = [this, review, last = std::move(conclude)] {
    if (!is_stopped_) last(*review);
  };
  loop_.run_in_pool(
      [review, first = std::move(judge)] {
        const Status fitted = within_memory([&] { first(*review); });
        if (!fitted) review->objections.push_back({fitted.error().message + " while judging it"});
      },
      [this, review, finish] {
        review->trial && !is_stopped_ ? trials_.run(review->trial, finish) : finish();
      });
}

void GuardDriver::review_write(const Proposal& proposal, Verdict verdict) {
  const config::GuardSettings settings = proposal.settings.guards.value_or(config::GuardSettings());
  conduct(
      [settings, before = proposal.before, after = proposal.after, prepared = proposal.prepared,
       prunes = proposal.prunes](Review& review) {
        review.objections = guards::weigh_write(*before, *after, settings.max_removed, prunes);
        if (!settings.try_probes) return;
        review.trial =
            std::make_shared<guards::ProbeTrial>(review.served.health, *review.served.model,
                                                 *before->model, *after->model, *prepared->model);
      },
      [give = std::move(verdict)](Review& review) {
        for (const auto& failure : review.failures())
          review.objections.push_back({failure.message});
        give(guards::messages_of(review.objections));
      });
}

void GuardDriver::review_reload(const config::Configuration& before,
                                const config::Configuration& after,
                                Reloader::OnObjections verdict) {
  const std::optional<config::GuardSettings> settings = guards::guards_over(before, after);
  if (!settings) return verdict({});
  conduct(
      [&before, &after, settings](Review& review) {
        review.objections = guards::weigh_reload(before, after);
        if (!settings->try_probes) return;
        const model::Model& next = *after.catalog->model;
        review.trial = std::make_shared<guards::ProbeTrial>(
            review.served.health, *review.served.model, *before.catalog->model, next, next);
      },
      [this, &before, &after, give = std::move(verdict)](Review& review) {
        for (const auto& failure : review.failures()) {
          review.objections.push_back(
              {failure.message, file_behind(failure, before, after), /*needs_a_server=*/true});
        }
        for (const auto& [message, key, needs_a_server] : review.objections) {
          const config::SourceFile* file = after.files->find(key);
          if (needs_a_server && file != nullptr) refusals_.emplace(file->digest, message);
        }
        give(review.objections);
      });
}

void GuardDriver::follow(const config::Configuration& configuration) {
  const config::Settings& settings = configuration.settings;
  files_ = configuration.files;
  if (settings.admin) watch_.watch(configuration);
  if (!writer_) writer_.emplace(settings.state_dir, settings.path);
  wants_copy_ = settings.guards && settings.guards->last_good;
  if (std::exchange(is_guarded_, settings.guards.has_value()) && !is_guarded_) {
    log_warning("`guards` is no longer set, so reloads and starts are not guarded");
  }

  for (const std::string& objection : std::exchange(overridden_, {})) {
    report(LogLevel::kWarning, "forced_start", "started by force, although " + objection);
  }
  refusals_.insert(files_->clashes.begin(), files_->clashes.end());
  for (const auto& [key, sentence] : files_->held_back) {
    report(LogLevel::kError, "file_held_back", sentence);
  }
  if (!files_->why_last_good.empty()) {
    report(LogLevel::kError, "last_good",
           fmt::format("starting from the last good configuration, and not {}: {}", settings.path,
                       files_->why_last_good));
  } else if (files_->held_back.empty()) {
    refusals_.clear();
  }
}

std::function<Status()> GuardDriver::copy_job() {
  if (keeper_.ownership() != store::StateKeeper::Ownership::kOurs) return nullptr;
  if (!wants_copy_) note_copied({});
  if (!wants_copy_ && !has_copy_) return nullptr;
  has_copy_ = wants_copy_;
  return [&writer = *writer_, held = folder_.check_held(), wanted = wants_copy_, files = files_,
          refusals = refusals_] {
    if (!held) return held;
    return wanted ? writer.keep(*files, refusals) : writer.discard();
  };
}

void GuardDriver::keep(Task done) {
  std::function<Status()> job = copy_job();
  if (!job) return done();
  if (!copier_) copier_.emplace(loop_);
  copier_->ask(std::move(job), [this, then = std::move(done)](const Status& copied) {
    if (is_stopped_) return;
    note_copied(copied);
    then();
  });
}

void GuardDriver::keep_now() {
  if (const std::function<Status()> job = copy_job()) note_copied(job());
}

void GuardDriver::note_copied(const Status& copied) {
  if (!copied) log_error("the last good configuration is out of date: {}", copied.error().message);
  copied_ = copied;
}

void GuardDriver::report(LogLevel level, std::string_view kind, const std::string& message) {
  store::HistoryEntry entry = store::history_entry(steady_now(), kind, message);
  store::log_entry(level, entry);
  keeper_.record(std::move(entry));
}

admin::FilesView GuardDriver::view() const {
  const std::vector<std::string>& differing = watch_.differing();
  admin::FilesView view{.differing_count = differing.size(),
                        .held_back_count = files_->held_back.size(),
                        .why_last_good = files_->why_last_good,
                        .copy = copied_};
  for (const std::string& key : differing) {
    if (view.differing.size() < kMostFilesShown) view.differing.push_back(key);
  }
  for (const auto& [key, sentence] : files_->held_back) {
    if (view.held_back.size() < kMostFilesShown) view.held_back.push_back(sentence);
  }
  return view;
}

}  // namespace gslb::daemon
