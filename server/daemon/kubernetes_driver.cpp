#include "server/daemon/kubernetes_driver.h"

#include <algorithm>

#include "base/log.h"
#include "server/daemon/heaps.h"
#include "server/daemon/kubernetes_log.h"
#include "server/daemon/stored_document.h"
#include "server/sources/config/kubeconfig.h"
#include "server/sources/config/limits.h"
#include "server/sources/kubernetes/document.h"

namespace gslb::daemon {
namespace {

// Resolvers would remember being told that a cluster's names do not exist.
constexpr Duration kFirstListWait = 5s;
// Events are gathered into one change, since each makes a catalog and has it signed.
constexpr Duration kEventGathering = 10ms;
constexpr Duration kEventTurnSpacing = 100ms;
// While endpoints are retained, time and probes bear on it too.
constexpr Duration kListReviewPeriod = 1s;
// The lists are stored whole, so the longer they are the less often.
constexpr Duration kStoreSpacingPerObject = 1ms;
constexpr Duration kLongestStoreSpacing = 10s;

kubernetes::Limits limits_of(const config::Settings& settings) {
  return {.check_target = std::bind_front(&config::ApiTargets::check, &settings.api_targets),
          // The rest are for the files and the API.
          .most_probes = settings.fleet ? limit::kVotedAddresses / 2 : SIZE_MAX};
}

Duration store_spacing_of(const kubernetes::View& view) {
  int64_t objects = 0;
  for (const kubernetes::ClusterView& cluster : view) {
    for (const kubernetes::KindView& kind : cluster.kinds)
      objects += static_cast<int64_t>(kind.objects);
  }
  return std::min(objects * kStoreSpacingPerObject, kLongestStoreSpacing);
}

}  // namespace

struct KubernetesDriver::Turn {
  kubernetes::Discovery discovery;
  std::vector<kubernetes::Update> updates;
  steering::State probed;
  bool is_outdated;
  bool should_release;
};

KubernetesDriver::KubernetesDriver(Loop& loop, store::StateKeeper& keeper, Reloader& reloader,
                                   config::Configuration& first, Probed probed)
    : keeper_(keeper),
      reloader_(reloader),
      probed_(std::move(probed)),
      discovery_(std::make_shared<kubernetes::Discovery>()),
      turn_timer_(loop, [this] { take_turn(); }),
      remember_timer_(loop, [this] { remember(); }),
      inbox_(loop),
      watcher_(config::read_kubeconfig,
               [this] { inbox_.post([this] { take_turn_within(kEventGathering); }); }) {
  if (!first.settings.kubernetes) return;
  const auto discovery = std::make_shared<kubernetes::Discovery>(recall());
  discovery->configure(first.settings.kubernetes);
  watcher_.follow(discovery->clusters());
  for (const Time deadline = steady_now() + kFirstListWait;;) {
    first.set_catalog(
        discovery->settle(first.catalog, limits_of(first.settings), nullptr, steady_now()));
    if (!discovery->awaits_first_list() || steady_now() >= deadline) break;
    const std::vector<kubernetes::Update> updates = watcher_.take(deadline);
    discovery->take(updates, steady_now());
  }
  catalog_ = first.catalog;
  adopt(discovery);
  release_free_memory();
}

kubernetes::Inventories KubernetesDriver::recall() const {
  return recall_document(keeper_, kubernetes::kDocumentName, kubernetes::read_document,
                         "starting without the stored lists of Kubernetes");
}

void KubernetesDriver::refit(Reloader::Candidate& next) {
  refitted_ = nullptr;
  if (!next.settings.kubernetes && discovery_->clusters().empty()) return;
  const auto discovery = std::make_shared<kubernetes::Discovery>(*discovery_);
  discovery->configure(next.settings.kubernetes);
  next.catalog = discovery->settle(next.catalog, limits_of(next.settings), nullptr, steady_now());
  refitted_ = discovery;
}

void KubernetesDriver::follow(const config::Configuration& configuration, Reloader::Scope scope) {
  if (is_stopped_) return;
  if (scope == Reloader::Scope::kEverything && refitted_) {
    watcher_.follow(refitted_->clusters());
    adopt(std::exchange(refitted_, nullptr));
  } else if (catalog_ && !is_own_change_ && is_affected_by(*configuration.catalog)) {
    is_outdated_ = true;
    take_turn_within(kEventGathering);
  }
  catalog_ = discovery_->clusters().empty() ? nullptr : configuration.catalog;
}

// Another source may have taken one of our names, or given up one that an object waits for.
bool KubernetesDriver::is_affected_by(const query::Catalog& next) const {
  bool is_affected = false;
  next.model->services.for_each_change(
      catalog_->model->services, [&](const model::Service* was, const model::Service* is) {
        is_affected = is_affected || (was != nullptr && was->source == kubernetes::kSource &&
                                      (is == nullptr || is->source != was->source));
      });
  const auto may_be_solved = [](const kubernetes::Problem& problem) {
    return problem.reason == kubernetes::Reason::kTaken ||
           problem.reason == kubernetes::Reason::kInvalid;
  };
  return is_affected || std::ranges::any_of(discovery_->view(), [&](const auto& cluster) {
           return std::ranges::any_of(*cluster.problems, may_be_solved);
         });
}

void KubernetesDriver::release_retained() {
  if (!discovery_->has_missing()) return;
  should_release_ = true;
  take_turn_within(0s);
}

void KubernetesDriver::take_turn_within(Duration delay) {
  const Time now = steady_now();
  turn_due_ = std::min(turn_due_, now + delay);
  if (!is_in_turn_)
    turn_timer_.start(std::max(turn_due_, turn_ended_at_ + kEventTurnSpacing) - now);
}

void KubernetesDriver::take_turn() {
  if (is_stopped_) return;
  is_in_turn_ = true;
  turn_due_ = kNever;
  std::vector<kubernetes::Update> news = watcher_.take();
  std::ranges::move(news, std::back_inserter(updates_));
  const auto turn =
      std::make_shared<Turn>(Turn{.updates = std::exchange(updates_, {}),
                                  .probed = probed_(),
                                  .is_outdated = std::exchange(is_outdated_, false),
                                  .should_release = std::exchange(should_release_, false)});
  const auto make = [this, turn](Reloader::Candidate& next) {
    kubernetes::Discovery& discovery = turn->discovery = *discovery_;
    const Time now = steady_now();
    if (turn->should_release) discovery.release_retained();
    if (turn->is_outdated) discovery.outdate();
    discovery.take(turn->updates, now);
    next.catalog = discovery.settle(next.catalog, limits_of(next.settings), &turn->probed, now);
  };
  reloader_.transact({.make = make,
                      .commit =
                          [this](const auto& /*catalog*/, const Reloader::Staged& proceed) {
                            is_own_change_ = true;
                            proceed({});
                          },
                      .done = [this, turn](const Status& applied) { finish(*turn, applied); }});
}

void KubernetesDriver::finish(Turn& turn, const Status& applied) {
  is_in_turn_ = is_own_change_ = false;
  turn_ended_at_ = steady_now();
  if (applied) {
    adopt(std::make_shared<kubernetes::Discovery>(std::move(turn.discovery)));
  } else {
    log_error("cannot serve what has changed in Kubernetes: {}", applied.error().message);
    updates_ = std::move(turn.updates);
    is_outdated_ = true;
    should_release_ = should_release_ || turn.should_release;
    take_turn_within(kListReviewPeriod);
  }
  if (turn_due_ != kNever) take_turn_within(turn_due_ - turn_ended_at_);
}

void KubernetesDriver::adopt(std::shared_ptr<const kubernetes::Discovery> next) {
  log_changes(discovery_->view(), next->view());
  discovery_ = std::move(next);
  if (discovery_->has_missing()) take_turn_within(kListReviewPeriod);
  if (discovery_->edition() != remembered_edition_) {
    remember_timer_.start(remembered_at_ + store_spacing_of(discovery_->view()) - steady_now());
  }
}

void KubernetesDriver::remember() {
  if (std::exchange(remembered_edition_, discovery_->edition()) == discovery_->edition()) return;
  remembered_at_ = steady_now();
  keeper_.keep_document(kubernetes::kDocumentName, [discovery = discovery_] {
    return kubernetes::write_document(discovery->inventories());
  });
}

void KubernetesDriver::stop() {
  is_stopped_ = true;
  watcher_.follow({});
}

}  // namespace gslb::daemon
