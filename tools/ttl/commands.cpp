#include "tools/ttl/commands.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <utility>

#include "base/program.h"
#include "base/text.h"
#include "server/query/protocol.h"
#include "server/sources/config/values.h"
#include "tools/ttl/client_mix.h"
#include "tools/ttl/inquiry_flags.h"
#include "tools/ttl/poller.h"
#include "tools/ttl/scenario_file.h"
#include "tools/ttl/simulation/simulation.h"
#include "tools/ttl/subnets.h"

namespace gslb::ttl {
namespace {

constexpr size_t kMostTtls = 32;
constexpr size_t kMostWatches = 10'000;

struct Export {
  const char* flag;
  std::string (*render)(const Report&);
};
constexpr Export kExports[] = {{"--html", to_html}, {"--svg", to_svg}, {"--csv", to_csv}};

int complain(std::string_view message, int status) {
  fmt::print(stderr, "gslb-ttl: {}\n", escape_controls(message));
  return status;
}

// Prints what is wrong with the input, and gives the exit status if the command cannot go on.
std::optional<int> refusal(Flags& flags, const Diagnostics& diagnostics) {
  bool stdout_is_taken = flags.has("--json");
  for (const Export& each : kExports) {
    if (flags.text(each.flag) == "-" && std::exchange(stdout_is_taken, true)) {
      flags.refuse(each.flag, "only one output can go to stdout");
    }
  }
  if (flags.error()) return complain(flags.error()->message, kExitUsage);
  fmt::print(stderr, "{}", diagnostics.to_string());
  return diagnostics.error_count() > 0 ? std::optional(kExitFailed) : std::nullopt;
}

Status write_output(const std::string& path, const std::string& content) {
  std::ofstream file(path, std::ios::binary);
  file << content << std::flush;
  return file ? Status() : system_failure("cannot write " + path);
}

template <typename Finding>
int present(const Finding& finding, const Flags& flags, bool passed = true) {
  const Report report = report_on(finding);
  int status = passed ? kExitOk : kExitFailed;
  std::string shown = flags.has("--json") ? to_json(finding) : to_text(report);
  for (const auto& [flag, render] : kExports) {
    const std::optional<std::string> path = flags.text(flag);
    if (path == "-") {
      shown = render(report);
    } else if (const Status written = path ? write_output(*path, render(report)) : Status();
               !written) {
      status = complain(fmt::format("{}: {}", flag, written.error().message), kExitFailed);
    }
  }
  std::fwrite(shown.data(), 1, shown.size(), stdout);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  return complain(system_failure("cannot write the report").message, kExitFailed);
}

Result<double> parse_share(std::string_view text) {
  const bool percent = text.ends_with('%');
  const double share = parse_double(text.substr(0, text.size() - (percent ? 1 : 0))).value_or(0) /
                       (percent ? 100 : 1);
  if (share > 0 && share <= 1) return share;
  return failure("\"{}\" is not a share above 0 and at most 1, such as 0.99 or 99%", text);
}

int judge(Flags& flags, Judgement (*decide)(const Inquiry&, const Objective&)) {
  Diagnostics diagnostics;
  Inquiry inquiry = read_inquiry(flags, diagnostics);
  Objective objective;
  objective.deadline = flags.duration("--deadline", 0s, kLongestTime).value_or(0s);
  objective.share = flags.parse("--share", parse_share).value_or(objective.share);
  if (const auto status = refusal(flags, diagnostics)) return *status;

  inquiry.at = inquiry.at.value_or(objective.deadline);
  const Judgement judgement = decide(inquiry, objective);
  return present(judgement, flags, judgement.met);
}

Result<std::set<std::chrono::seconds>> parse_ttls(std::string_view text) {
  std::set<std::chrono::seconds> ttls;
  for (const std::string_view item : split(text, ',')) {
    const auto ttl = parse_ttl(item);
    if (!ttl) return ttl.error();
    ttls.insert(*ttl);
  }
  if (ttls.empty() || ttls.size() > kMostTtls) return failure("takes 1 to {} TTLs", kMostTtls);
  return ttls;
}

Result<Family> parse_record_type(std::string_view text) {
  if (equal_ignoring_case(text, "A")) return Family::kIpv4;
  if (equal_ignoring_case(text, "AAAA")) return Family::kIpv6;
  return failure("\"{}\" is not A or AAAA", text);
}

Result<std::string> parse_target(std::string_view text) {
  if (const auto address = IpAddress::parse(text)) return address->to_string();
  return model::parse_host_name(text);
}

PollPlan read_poll_plan(Flags& flags) {
  const auto parse_server = [](std::string_view text) {
    return SocketAddress::parse(text, query::kDnsPort);
  };
  PollPlan plan{.name = flags.parse("NAME", model::parse_service_name).value_or(""),
                .family = flags.parse("--type", parse_record_type).value_or(Family::kIpv4),
                .resolvers = flags.parse_each("--resolver", parse_server),
                .nameserver = flags.parse("--nameserver", parse_server),
                .target = flags.parse("--from", parse_target),
                .start_command = flags.text("--start")};
  plan.subnets = sample_subnets(flags.parse_each("--client", Prefix::parse),
                                flags.integer("--subnets", 1, kMostWatches).value_or(100));
  if (plan.subnets.size() * plan.resolvers.size() > kMostWatches) {
    flags.refuse("--subnets", fmt::format("may be at most {} over all resolvers", kMostWatches));
  }
  if (const auto rate = flags.number("--qps", 1, 1000)) plan.gap = from_seconds(1 / *rate);
  plan.limit = flags.duration("--for", 1s, 24h).value_or(plan.limit);
  return plan;
}

std::string why_no_drill(const DrillLog& log, const std::optional<std::string>& target) {
  Targets left = targets_left(log);
  if (target) std::erase_if(left, [&](const std::string& one) { return one != *target; });
  if (left.empty()) {
    return fmt::format("no subnet was seen to leave {} in {} answers",
                       target.value_or("any address"), log.answers);
  }
  return fmt::format(
      "no failure was seen: subnets left {} while others were still given it, as in slow start, "
      "under load or in a partial drain",
      join(std::vector(left.begin(), left.end()), " or "));
}

}  // namespace

int run_model(Flags& flags) {
  Diagnostics diagnostics;
  const Inquiry inquiry = read_inquiry(flags, diagnostics);
  if (const auto status = refusal(flags, diagnostics)) return *status;
  return present(forecast(inquiry), flags);
}

int run_solve(Flags& flags) { return judge(flags, solve); }

int run_check(Flags& flags) { return judge(flags, check); }

int run_sweep(Flags& flags) {
  Diagnostics diagnostics;
  Inquiry inquiry = read_inquiry(flags, diagnostics);
  const auto ttls = flags.parse("--ttls", parse_ttls);
  if (const auto status = refusal(flags, diagnostics)) return *status;

  Sweep sweep;
  for (const std::chrono::seconds ttl : ttls.value_or(std::set{5s, 30s, 60s, 300s})) {
    inquiry.conditions.ttl = ttl;
    sweep.push_back(forecast(inquiry));
  }
  return present(sweep, flags);
}

int run_simulate(Flags& flags) {
  Diagnostics diagnostics;
  const auto seed = flags.integer("--seed", 0, INT64_MAX);
  auto scenario = read_scenario(*flags.text("SCENARIO"), diagnostics, flags.text("--config"));
  if (const auto status = refusal(flags, diagnostics)) return *status;

  scenario->seed = seed.value_or(scenario->seed);
  return present(Run{*scenario, simulate(*scenario)}, flags);
}

int run_measure(Flags& flags) {
  Diagnostics diagnostics;
  PollPlan plan = read_poll_plan(flags);
  if (const auto status = refusal(flags, diagnostics)) return *status;
  Inquiry inquiry = read_inquiry(flags, diagnostics, [&] { return follow_aliases(plan); });
  if (const auto status = refusal(flags, diagnostics)) return *status;
  plan.service = inquiry.service;

  std::string shown;
  const Result<DrillLog> log = watch_drill(plan, [&](const std::string& progress) {
    if (std::exchange(shown, progress) != progress) fmt::print(stderr, "{}\n", progress);
  });
  if (!log) return complain(log.error().message, kExitFailed);
  std::optional<Drill> drill = analyse(*log, plan.target);
  if (!drill) return complain(why_no_drill(*log, plan.target), kExitFailed);

  if (!flags.has("--ttl") && !flags.has("--config")) inquiry.conditions.ttl = drill->ttl;
  const Comparison comparison = compare(*std::move(drill), inquiry.conditions);
  return present(Measurement{inquiry, *log, comparison}, flags, !comparison.exceeds_bound());
}

}  // namespace gslb::ttl
