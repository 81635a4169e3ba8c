#include "server/daemon/alias_driver.h"

#include "base/log.h"
#include "base/text.h"
#include "server/daemon/stored_document.h"
#include "server/sources/aliases/changes.h"
#include "server/sources/aliases/document.h"

namespace gslb::daemon {
namespace {

// The most that a start or a change waits for lookups: enough to pass over one silent resolver.
constexpr Duration kLongestAliasWait = 2s;
// Answers are gathered into one change, since each makes a catalog and has it signed.
constexpr Duration kAliasGathering = 20ms;
constexpr Duration kAliasChangeSpacing = 1s;
// Addresses that have not changed are dated again this often.
constexpr Duration kAliasRedatePeriod = 1min;

std::string describe_failure(const aliases::Question& question, const Error& error, bool has_any) {
  return fmt::format("cannot resolve the alias {} for {}: {}; {}", question.host,
                     to_string(question.family), error.message,
                     has_any ? "keeping its last good addresses"
                             : "its endpoints count as down until it has an address");
}

std::string describe_answer(const aliases::Question& question, const aliases::Answer& answer) {
  std::vector<std::string> texts;
  for (const IpAddress& address : answer.addresses) texts.push_back(address.to_string());
  return fmt::format("the alias {} resolves to {}", question.host, join(texts, ", "));
}

}  // namespace

AliasDriver::AliasDriver(Loop& loop, store::StateKeeper& keeper, config::Configuration& first,
                         Submit submit)
    : keeper_(keeper),
      submit_(std::move(submit)),
      deadline_(loop, [this] { ask_what_is_due(); }),
      gathering_(loop, [this] { publish(); }),
      inbox_(loop) {
  aliases::Addresses known = aliases::addresses_in(*first.catalog->model);
  const aliases::States stored = known.empty() ? aliases::States() : recall();
  std::vector<aliases::Question> awaited;
  for (auto& [question, addresses] : known) {
    const auto found = stored.find(question);
    if (found != stored.end()) addresses = found->second.addresses;
    // After a long stop they may be somebody else's, and are only a last resort.
    if (found == stored.end() ||
        found->second.resolved_at + store::StateKeeper::kMemoryLifetime < steady_now()) {
      awaited.push_back(question);
    }
  }
  Diagnostics diagnostics;
  Reloader::Candidate candidate{Reloader::Scope::kEverything, *first.catalog, first.settings,
                                first.catalog, diagnostics};
  supply(candidate, std::move(known), std::move(awaited));
  log_diagnostics(diagnostics);
  first.set_catalog(std::move(candidate.catalog));
  follow(first);
  schedule_.recall(stored);
  remember();
}

aliases::States AliasDriver::recall() const {
  return recall_document(keeper_, aliases::kDocumentName, aliases::read_document,
                         "starting without the stored addresses of aliases");
}

void AliasDriver::prepare(Reloader::Candidate& next) {
  if (!aliases::may_differ(*next.before.model, *next.catalog->model)) return;
  aliases::Addresses known = aliases::addresses_in(*next.catalog->model);
  if (known.empty() && next.catalog->model->resolved->empty()) return;
  const aliases::Addresses before = aliases::addresses_in(*next.before.model);
  std::vector<aliases::Question> awaited;
  for (const auto& [question, addresses] : known) {
    if (!before.contains(question)) awaited.push_back(question);
  }
  supply(next, std::move(known), std::move(awaited));
}

// Gives the candidate the answers to `questions`, and what is `known` of the rest.
void AliasDriver::supply(Reloader::Candidate& next, aliases::Addresses known,
                         std::vector<aliases::Question> questions) {
  for (auto& [question, reply] :
       resolver_.ask_and_wait(std::move(questions), next.settings.resolvers, kLongestAliasWait)) {
    const auto answer = aliases::unless_looping(question, std::move(reply), *next.catalog, {});
    if (answer) {
      known[question] = answer->addresses;
    } else {
      next.diagnostics.warning({next.settings.path}, describe_failure(question, answer.error(),
                                                                      !known[question].empty()));
    }
  }
  model::ChangeSet changes = aliases::changes_to(*next.catalog->model, known);
  if (changes.empty()) return;
  // Should it be refused, the schedule tries again, and says why.
  Diagnostics ignored;
  auto supplied = query::apply_changes(*next.catalog, std::move(changes), ignored);
  if (supplied) next.catalog = std::move(supplied);
}

void AliasDriver::follow(const config::Configuration& configuration) {
  const auto before = std::exchange(catalog_, configuration.catalog);
  if (before && !aliases::may_differ(*before->model, *catalog_->model) &&
      servers_ == configuration.settings.resolvers) {
    return;
  }
  const Time now = steady_now();
  schedule_.follow(aliases::addresses_in(*catalog_->model), now);
  if (std::exchange(servers_, configuration.settings.resolvers) != servers_) schedule_.hasten(now);
  ask_what_is_due();
  remember();
}

void AliasDriver::remember() {
  aliases::States states = schedule_.states();
  if (!std::exchange(has_document_, !states.empty()) && states.empty()) return;
  keeper_.keep_document(aliases::kDocumentName,
                        [states = std::move(states)] { return aliases::write_document(states); });
  remembered_at_ = steady_now();
}

void AliasDriver::ask_what_is_due() {
  resolver_.ask(schedule_.take_due(steady_now()), servers_,
                [this](const aliases::Question& question, const Result<aliases::Answer>& answer) {
                  inbox_.post([this, question, answer] { record(question, answer); });
                });
  const Time deadline = schedule_.next_deadline();
  deadline == kNever ? deadline_.stop() : deadline_.start(deadline - steady_now());
}

void AliasDriver::record(const aliases::Question& question, Result<aliases::Answer> answer) {
  if (is_stopped_) return;
  answer = aliases::unless_looping(question, std::move(answer), *catalog_,
                                   std::bind_front(&aliases::Schedule::cnames_of, &schedule_));
  using enum aliases::Schedule::News;
  const auto news = schedule_.record(question, answer, steady_now());
  if (news == kFailing) {
    log_line(LogLevel::kWarning,
             describe_failure(question, answer.error(), schedule_.has_addresses(question)));
  } else if (news != kNone) {
    log_line(LogLevel::kInfo, describe_answer(question, *answer));
  }
  if (news == kNewAddresses) publish_soon();
  if (answer && steady_now() >= remembered_at_ + kAliasRedatePeriod) remember();
  ask_what_is_due();
}

void AliasDriver::publish_soon() {
  if (std::exchange(is_publishing_, true)) return;
  gathering_.start(std::max(published_at_ + kAliasChangeSpacing - steady_now(), kAliasGathering));
}

void AliasDriver::publish() {
  if (is_stopped_) return;
  published_at_ = steady_now();
  submit_({.make =
               [addresses = schedule_.unserved()](const query::Catalog& catalog) {
                 return aliases::changes_to(*catalog.model, addresses);
               },
           .done =
               [this](const Diagnostics& diagnostics) {
                 log_diagnostics(diagnostics);
                 is_publishing_ = false;
                 if (!schedule_.unserved().empty()) publish_soon();
               }});
}

}  // namespace gslb::daemon
