#include "server/sources/kubernetes/reflector.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "server/sources/kubernetes/messages.h"

namespace gslb::kubernetes {
namespace {

constexpr int kOk = 200;
constexpr int kForbidden = 403;
constexpr int kNotFound = 404;

constexpr size_t kMostPages = 10'000;
constexpr Duration kPauseAfterLongList = 1min;
// A watch that has lasted this long shows the trouble before it to be over.
constexpr Duration kSoundWatch = 1s;

std::string describe_status(int status, const std::string& message) {
  return fmt::format("the server answers {}{}", status, message.empty() ? "" : ": " + message);
}

}  // namespace

Reflector::Reflector(std::string cluster, Kind kind, Interest interest, uint64_t seed, Time now)
    : cluster_(std::move(cluster)), kind_(kind), interest_(interest), dice_(seed), deadline_(now) {
  relist_at_ = now + jittered(kRelistPeriod);
  dice_ += static_cast<uint64_t>(kind);
}

Duration Reflector::jittered(Duration longest) {
  dice_ = mix(dice_ + 1);
  return from_seconds(to_seconds(longest) * (1 + to_unit_interval(dice_)) / 2);
}

void Reflector::tick(Time now) {
  if (now < deadline_) return;
  if (!request_ || (request_->is_watch && now >= relist_at_)) return begin_list(now);
  begin_again({.cause = "the server has stopped answering"}, now);
}

void Reflector::ask(std::string target, bool is_watch, Time deadline) {
  request_ = {++requests_, std::move(target), is_watch, link_.is_absent};
  deadline_ = deadline;
}

void Reflector::set_link(Link link) {
  if (link == link_) return;
  link_ = std::move(link);
  updates_.push_back({cluster_, kind_, link_});
}

void Reflector::begin_list(Time now) {
  Link link = link_;
  link.is_current = false;
  set_link(std::move(link));
  pages_ = 0;
  ask(list_target(kind_, ""), /*is_watch=*/false, now + kPagePatience);
}

void Reflector::finish(const probes::HttpResponse& response, Time now) {
  const Duration asked_pause = response.retry_after.value_or(Duration());
  const bool is_watch = request_->is_watch;
  if (response.status != 0 && response.status != kOk) {
    if (is_watch && response.status == kForbidden) was_watch_refused_ = true;
    const std::string message = read_refusal(is_watch ? unread_ : response.body);
    return begin_again({response.status, describe_status(response.status, message)}, now,
                       asked_pause);
  }
  if (!response.answered()) {
    // A proxy cuts a watch that has been quiet for too long. The list will show any real trouble.
    const bool is_cut = is_watch && response.status == kOk && now >= watched_from_ + kSoundWatch;
    if (is_cut) trust_watch();
    return begin_again({is_cut ? kGone : 0, response.cause}, now);
  }
  is_watch ? end_watch(now) : take_page(response.body, now);
}

void Reflector::take_page(std::string_view body, Time now) {
  Result<Page> page = read_page(kind_, body);
  if (!page) return begin_again({.cause = page.error().message}, now);
  for (Object& object : page->objects) {
    auto shared = std::make_shared<const Object>(std::move(object));
    listed_[shared->id] = shared;
  }
  if (listed_.size() > kMostObjects || ++pages_ > kMostPages) {
    return begin_again({.cause = fmt::format("the list is over the limit of {} objects or {} pages",
                                             kMostObjects, kMostPages)},
                       now, kPauseAfterLongList);
  }
  if (!page->next.empty()) {
    return ask(list_target(kind_, page->next), /*is_watch=*/false, now + kPagePatience);
  }
  updates_.push_back({cluster_, kind_, Listed{std::exchange(listed_, {})}});
  set_link({.is_current = !was_watch_refused_,
            .error = was_watch_refused_ ? link_.error : "",
            .lists = link_.lists + 1,
            .failures = link_.failures});
  version_ = std::move(page->version);
  if (relist_at_ <= now) relist_at_ += kRelistPeriod * ((now - relist_at_) / kRelistPeriod + 1);
  begin_watch(now);
}

void Reflector::begin_watch(Time now) {
  const auto timeout = std::chrono::floor<std::chrono::seconds>(jittered(kLongestWatch));
  watched_from_ = now;
  has_heard_ = false;
  unread_ = std::string();
  broken_.reset();
  ask(watch_target(kind_, version_, timeout), /*is_watch=*/true,
      std::min<Time>(now + timeout + kWatchGrace, relist_at_));
}

// A line that is no event stays unread: it may be the body of a refusal.
bool Reflector::receive(std::string_view piece) {
  while (!piece.empty() && !broken_) {
    const size_t end = piece.find('\n');
    unread_ += piece.substr(0, end);
    if (end == piece.npos && unread_.size() <= kMostObjectBytes) break;
    piece.remove_prefix(std::min(end, piece.size() - 1) + 1);
    take_unread();
  }
  return !broken_;
}

void Reflector::take_unread() {
  if (unread_.size() <= kMostObjectBytes && trim(unread_).empty()) return unread_.clear();
  Result<Event> event = read_event(kind_, unread_);
  if (!event) {
    broken_ = {.cause = event.error().message};
    return;
  }
  unread_.clear();
  if (event->type == Event::Type::kError) {
    broken_ = {event->code, describe_status(event->code, event->message)};
    return;
  }
  if (event->type == Event::Type::kPut) {
    updates_.push_back({cluster_, kind_, Put{std::make_shared<Object>(std::move(event->object))}});
  } else if (event->type == Event::Type::kRemoved) {
    updates_.push_back({cluster_, kind_, Removed{std::move(event->object.id)}});
  }
  if (!event->version.empty()) version_ = std::move(event->version);
  has_heard_ = true;
  trust_watch();
}

void Reflector::trust_watch() {
  was_watch_refused_ = false;
  set_link({.is_current = true, .lists = link_.lists, .failures = link_.failures});
}

void Reflector::end_watch(Time now) {
  if (!broken_) take_unread();
  if (broken_) return begin_again(*broken_, now);
  if (!has_heard_ && now < watched_from_ + kSoundWatch) {
    return begin_again({.cause = "the server ends it at once"}, now);
  }
  pause_ = kFirstPause;
  trust_watch();
  begin_watch(now);
}

// Always with a list, since what answers next may be another cluster under the same address.
void Reflector::begin_again(const Setback& setback, Time now, Duration asked_pause) {
  const bool is_watch = request_->is_watch;
  if (is_watch && now >= watched_from_ + kSoundWatch) pause_ = kFirstPause;
  Link link = link_;
  link.is_current = false;
  // An expired version or page is no fault, unless it keeps happening.
  if (setback.status != kGone || pause_ >= kLongestPause) {
    link.error = fmt::format("cannot {} {}: {}", is_watch ? "watch" : "list",
                             kNames[kind_].resource, setback.cause);
    link.is_absent = interest_ == Interest::kIfOffered &&
                     (setback.status == kNotFound || (setback.status == kForbidden && !is_watch));
    if (!link.is_absent) ++link.failures;
  }
  set_link(std::move(link));
  request_.reset();
  listed_.clear();
  deadline_ = now + std::max(jittered(pause_), std::min(asked_pause, kLongestRetryAfter));
  pause_ = std::min(2 * pause_, link_.is_absent ? kLongestPauseIfAbsent : kLongestPause);
}

}  // namespace gslb::kubernetes
