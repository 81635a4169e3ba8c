#include "tools/ctl/alarms.h"

#include <algorithm>
#include <map>

#include "base/some_of.h"
#include "base/text.h"
#include "tools/ctl/clusters.h"
#include "tools/ctl/endpoint_owners.h"

namespace gslb::ctl {
namespace {

// A server of an earlier release lacks some of these fields.
void print_load_alarms(const Json& status, Screen& screen) {
  const bool everywhere = status.value("all_overloaded", false);
  if (everywhere) {
    screen.line("Every region that serves is over capacity, so steering cannot relieve them.",
                Tone::kBad);
  }
  for (const Json& region : status.at("regions")) {
    const std::string name = text_at(region, "name");
    if (!everywhere && region.value("overloaded", false)) {
      screen.line(
          fmt::format("{} is over capacity, at {}.", name, percent_at(region, "utilization")),
          Tone::kBad);
    }
    const Json restraint = region.value("restraint", Json());
    if (!restraint.is_null() && !(everywhere && restraint.at("reason") == "all_over_capacity")) {
      const bool is_of_feed = text_at(restraint, "reason").ends_with("_feed");
      screen.line(fmt::format("{} {}: {}.", name,
                              is_of_feed ? "has a doubtful feed" : "is left over its target",
                              text_at(restraint, "advice")),
                  Tone::kWarning);
    }
    if (region.value("brown_out", false)) {
      screen.line(fmt::format("{} fails {} of its requests, and is still being served.", name,
                              percent_at(region, "error_ratio")),
                  Tone::kBad);
    }
  }
}

void print_secondary_alarms(const Json& status, Screen& screen) {
  constexpr size_t kMostZonesNamed = 5;
  size_t stale = 0;
  for (const Json& zone : status.value("secondary_zones", Json::array())) {
    if (zone.at("stale") != true || ++stale > kMostZonesNamed) continue;
    const bool is_serving = zone.at("serving") == true;
    screen.line(fmt::format("The secondary zone {} {}: {}.", text_at(zone, "zone"),
                            is_serving ? "is stale" : "answers SERVFAIL", text_at(zone, "error")),
                is_serving ? Tone::kWarning : Tone::kBad);
  }
  if (stale <= kMostZonesNamed) return;
  screen.line(fmt::format("Refreshes of {} more are failing.", stale - kMostZonesNamed),
              Tone::kWarning);
}

void print_alias_alarms(const Json& status, Screen& screen) {
  constexpr size_t kMostAliasesNamed = 5;
  size_t stale = 0;
  for (const Json& alias : status.value("aliases", Json::array())) {
    if (alias.at("stale") != true || ++stale > kMostAliasesNamed) continue;
    const bool has_any = !alias.at("addresses").empty();
    screen.line(
        fmt::format("The alias {} ({}) {}: {}.", text_at(alias, "host"), text_at(alias, "family"),
                    has_any ? "is stale" : "has no address", text_at(alias, "error")),
        has_any ? Tone::kWarning : Tone::kBad);
  }
  if (stale <= kMostAliasesNamed) return;
  screen.line(fmt::format("Lookups of {} more are failing.", stale - kMostAliasesNamed),
              Tone::kWarning);
}

void print_order_alarms(const Json& status, Screen& screen) {
  for (const Json& drain : status.at("drains")) {
    const std::vector<std::string> services = texts_at(drain, "leaves_alone");
    if (services.empty()) continue;
    screen.line(fmt::format("Drain {} is partial, so it leaves the exclusive {} alone.",
                            text_at(drain, "id"), some_of(services)),
                Tone::kWarning);
  }
  std::set<std::string> held;
  for (const Json& hold : status.value("holds", Json::array())) {
    held.insert(text_at(hold, "service"));
  }
  if (held.empty()) return;
  const std::vector<std::string> services(held.begin(), held.end());
  screen.line(fmt::format("A failover is held for {}.", some_of(services)), Tone::kWarning);
}

void print_notify_alarms(const Json& status, Screen& screen) {
  for (const Json& receiver : status.value("notify", Json::array())) {
    if (receiver.at("error").is_null()) continue;
    screen.line(fmt::format("Notifications do not reach {}: {}.", text_at(receiver, "name"),
                            text_at(receiver, "error")),
                Tone::kWarning);
  }
}

void print_latency_alarms(const Json& status, Screen& screen) {
  const Json latency = status.value("latency", Json());
  if (latency.is_null()) return;
  for (const std::string& problem : texts_at(latency, "problems")) {
    screen.line(fmt::format("Latency: {}.", problem), Tone::kWarning);
  }
}

// A server of an earlier release does not tell of them.
void print_file_alarms(const Json& status, Screen& screen) {
  if (!status.contains("files")) return;
  const Json& files = status.at("files");
  const Json& last_good = files.at("last_good");
  if (last_good.at("in_use") == true) {
    screen.line("Serving the last good configuration, and not the files on disk:", Tone::kBad);
    screen.line("  " + text_at(last_good, "reason"));
  }
  for (const std::string& held : texts_at(files, "held_back")) screen.line(held, Tone::kBad);
  if (const std::string error = text_at(last_good, "error"); !error.empty()) {
    screen.line("The last good configuration is out of date: " + error, Tone::kWarning);
  }
  if (const auto differing = texts_at(files, "differing"); !differing.empty()) {
    screen.line(fmt::format("What is on disk differs from what is running, in {}: {}",
                            counted(files.at("differing_count"), "file"), some_of(differing)),
                Tone::kWarning);
  }
}

void print_transfer_alarms(const Json& status, Screen& screen) {
  std::map<std::string, std::vector<std::string>> zones_by_trouble;
  for (const Json& zone : status.value("transfers_out", Json::array())) {
    for (const Json& secondary : zone.at("notify")) {
      if (secondary.at("error").is_null()) continue;
      const std::string trouble =
          fmt::format("{} does not take NOTIFY ({})", text_at(secondary, "address"),
                      text_at(secondary, "error"));
      zones_by_trouble[trouble].push_back(text_at(zone, "zone"));
    }
  }
  for (const auto& [trouble, names] : zones_by_trouble) {
    screen.line(fmt::format("The secondary {} for {}.", trouble, some_of(names)), Tone::kWarning);
  }
}

void print_outage(const EndpointOwner& owner, Screen& screen) {
  size_t drained = 0;
  std::vector<std::string> could_serve;
  for (const Json& endpoint : *owner.endpoints) {
    if (text_at(endpoint, "state") != "drained") continue;
    ++drained;
    const std::string region = text_at(endpoint, "region");
    if (text_at(endpoint, "health") == "up" && std::ranges::count(could_serve, region) == 0) {
      could_serve.push_back(region);
    }
  }
  if (owner.all_down) {
    screen.line(
        fmt::format("{} has no healthy endpoint for some or all of its queries.{}", owner.label,
                    could_serve.empty() ? "" : " Up, but drained: " + some_of(could_serve) + "."),
        Tone::kBad);
  } else if (owner.lists_all && drained > 0 && drained == owner.endpoints->size()) {
    screen.line(
        fmt::format(
            "Every endpoint of {} is drained, so its drains are ignored and no client leaves.",
            owner.label),
        Tone::kBad);
  }
}

}  // namespace

void print_alarms(const Json& status, Screen& screen) {
  if (status.at("ready") != true)
    screen.line("Not ready: the first probes are not over.", Tone::kWarning);
  if (const std::string error = text_at(status.at("store"), "error"); !error.empty()) {
    screen.line("The state store is failing, so drains cannot be changed: " + error, Tone::kBad);
  }
  if (const Json& reload = status.at("last_reload");
      !reload.is_null() && reload.at("applied") != true) {
    screen.line("The last reload was rejected, so the file is not what is being served:",
                Tone::kBad);
    for (const std::string& error : texts_at(reload, "errors")) screen.line("  " + error);
  }
  print_file_alarms(status, screen);
  for (const std::string& held : texts_at(status.value("objects", Json::object()), "held_back")) {
    screen.line(held, Tone::kBad);
  }
  if (const auto keys = texts_at(status, "restart_required"); !keys.empty()) {
    screen.line("Restart required for: " + join(keys, ", "), Tone::kWarning);
  }
  if (const Duration lag = from_seconds(status.at("probe_lag_s")); lag > 1s) {
    screen.line(fmt::format("Probes are {} behind schedule.", say_span(lag)), Tone::kWarning);
  }
  for (const EndpointOwner& owner : owners_in(status)) print_outage(owner, screen);
  print_order_alarms(status, screen);
  print_load_alarms(status, screen);
  print_notify_alarms(status, screen);
  print_transfer_alarms(status, screen);
  print_alias_alarms(status, screen);
  print_secondary_alarms(status, screen);
  print_cluster_alarms(status, screen);
  print_latency_alarms(status, screen);
}

}  // namespace gslb::ctl
