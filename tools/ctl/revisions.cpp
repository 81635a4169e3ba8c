#include "base/text.h"
#include "tools/ctl/writes.h"

namespace gslb::ctl {
namespace {

std::string describe_difference(const Json& difference) {
  const auto side = [&](const char* key) {
    return difference.at(key).is_null() ? "(none)" : text_at(difference, key);
  };
  return fmt::format("{}: {} -> {}", text_at(difference, "path"), side("from"), side("to"));
}

void print_revision(const Json& revision, Screen& screen) {
  const std::string actor = text_at(revision, "actor");
  const std::string node = text_at(revision, "node");
  const bool is_forced = revision.at("forced");
  screen.gap();
  screen.line(fmt::format("Revision {}, {} UTC: {}{}{}{}", text_at(revision, "revision"),
                          text_at(revision, "at").substr(0, 19).replace(10, 1, " "),
                          is_forced ? "forced " : "", text_at(revision, "action"),
                          actor.empty() ? "" : " by " + actor, node.empty() ? "" : " on " + node),
              is_forced ? Tone::kWarning : Tone::kStrong);
  const Json& changes = revision.at("changes");
  const size_t unlisted = revision.at("change_count").get<size_t>() - changes.size();
  const bool is_merger = actor == "gslbd";
  if (unlisted > 0 || is_merger || revision.at("action") == "rollback") {
    screen.line("  " + text_at(revision, "summary"));
  }
  for (const Json& change : changes) {
    screen.line(fmt::format("  {} {}: {}", text_at(change, "kind"), text_at(change, "name"),
                            text_at(change, "change")));
    for (const Json& one : change.at("differences")) screen.line("    " + describe_difference(one));
    const Json keys = change.value(change.at("change") == "added" ? "after" : "before", Json());
    if (change.at("change") != "changed" && !keys.empty()) screen.line("    " + keys.dump());
  }
  if (unlisted > 0) {
    screen.line(fmt::format("  and {} more, listed by gslbctl revisions {}", unlisted,
                            text_at(revision, "revision")),
                Tone::kFaint);
  }
  for (const std::string& warning : texts_at(revision, "warnings")) {
    screen.line("  warning: " + warning, Tone::kWarning);
  }
}

// Oldest first, so that the latest is just above the prompt.
void print_revisions(const Json& reply, Screen& screen) {
  const Json& revisions = reply.at("revisions");
  for (size_t left = revisions.size(); left > 0; --left)
    print_revision(revisions[left - 1], screen);
  if (revisions.empty()) screen.line("No revisions.");
}

int run_revisions(Session& session) {
  constexpr uint64_t kUsualLimit = 20;
  const auto limit = session.flags.integer("--limit", 1, 1000);
  const auto before = session.flags.integer("--before", 1, INT64_MAX - 1);
  const auto number = session.flags.integer("REVISION", 1, INT64_MAX - 1);
  if (number && (limit || before)) {
    session.flags.refuse("REVISION", "cannot stand beside --limit or --before");
  }
  if (session.flags.error()) return session.bad_usage();
  if (number) {
    return session.report(session.call({.path = fmt::format("/v1/revisions/{}", *number)}),
                          print_revision);
  }
  const ApiCall call{.path = "/v1/revisions",
                     .query = {{"limit", std::to_string(limit.value_or(kUsualLimit))},
                               {"before", before ? std::to_string(*before) : ""}}};
  return session.report(session.call(call), print_revisions);
}

int run_rollback(Session& session) {
  const auto revision = session.flags.integer("REVISION", 0, INT64_MAX);
  if (!revision) return session.bad_usage();
  return report_write(session, send_write(session, {.method = "POST",
                                                    .path = "/v1/rollback",
                                                    .body = {{"revision", *revision}}}));
}

}  // namespace

Command revisions_command() {
  return {{"revisions",
           "Who changed services, pools, records and files, when, and what differed",
           {{"REVISION", "N", "Show this one in full"},
            {"--limit", "N", "The latest N revisions (20)"},
            {"--before", "N", "Only those before this one"}}},
          run_revisions};
}

Command rollback_command() {
  return {{"rollback", "Put the API's objects back as a revision left them, as a new revision",
           with_change_options({{"REVISION", "N", "The one to go back to", Count::kRequired}})},
          run_rollback};
}

}  // namespace gslb::ctl
