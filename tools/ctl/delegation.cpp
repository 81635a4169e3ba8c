#include <algorithm>

#include "base/text.h"
#include "tools/ctl/command.h"
#include "tools/ctl/delegation_check.h"
#include "tools/ctl/session.h"
#include "zones/dnssec/key_schedule.h"
#include "zones/wire/rdata.h"

namespace gslb::ctl {
namespace {

Json parent_record(zones::NameView name, uint32_t ttl, zones::RecordType type,
                   const std::string& data) {
  return {{"name", name.to_string()}, {"ttl", ttl}, {"type", to_string(type)}, {"data", data}};
}

// Glue is needed only for nameservers inside the zone, which could not be found without it.
void add_glue(const insight::ServerState& state, const zones::Zone& zone, zones::NameView server,
              Json& delegation) {
  const zones::Name name = zones::Name::folded(server);
  if (!name.view().is_within(zone.origin())) return;
  Json& records = delegation["records"];
  const size_t before = records.size();
  for (const zones::Zone* holder : {&zone, state.catalog->zones.find(name)}) {
    const auto node = holder->find(name);
    if (!node || records.size() > before) continue;
    for (const Family family : kFamilies) {
      const zones::RRset addresses =
          node->find(zones::address_type(family)).value_or(zones::RRset());
      for (const zones::Bytes rdata : addresses.rdatas) {
        records.push_back(parent_record(name, addresses.ttl, addresses.type,
                                        IpAddress(family, rdata).to_string()));
      }
    }
  }
  if (records.size() > before) return;
  delegation["warnings"].push_back(name.to_string() +
                                   " is inside the zone, and has no fixed address to give as glue");
}

void add_ds(const zones::KeyRoles& roles, Json& delegation) {
  for (const auto& key : roles.for_parent) {
    const zones::PublicKey& half = key->public_key();
    delegation["records"].push_back(
        parent_record(half.owner, roles.ttl, zones::RecordType::kDs, half.ds_text()));
  }
}

Json describe_delegation(const insight::ServerState& state, const zones::Zone& zone) {
  Json delegation{
      {"zone", zone.origin().to_string()}, {"records", Json::array()}, {"warnings", Json::array()}};
  const zones::RRset nameservers = zone.apex().get(zones::RecordType::kNs);
  for (const zones::Bytes rdata : nameservers.rdatas) {
    delegation["records"].push_back(parent_record(zone.origin(), nameservers.ttl,
                                                  zones::RecordType::kNs,
                                                  zones::NameView(rdata).to_string()));
  }
  if (delegation["records"].size() == 1) {
    delegation["warnings"].push_back("with one nameserver, the zone is down whenever it is");
  }
  for (const zones::Bytes rdata : nameservers.rdatas)
    add_glue(state, zone, zones::NameView(rdata), delegation);
  if (zone.keys() != nullptr) add_ds(zone.keys()->at(wall_now()), delegation);
  return delegation;
}

// All but the records are comments, so that the whole can be pasted into a zone file.
void print_delegation(const Json& delegation, Screen& screen) {
  screen.line(fmt::format("; For the parent of {}", text_at(delegation, "zone")), Tone::kFaint);
  Table records;
  for (const Json& record : delegation.at("records")) {
    records.rows.push_back({text_at(record, "name"), text_at(record, "ttl"), "IN",
                            text_at(record, "type"), text_at(record, "data")});
  }
  screen.table(records);
  for (const std::string& warning : texts_at(delegation, "warnings")) {
    screen.line("; warning: " + warning, Tone::kWarning);
  }
  if (!delegation.contains("checks")) return;

  screen.gap();
  Table checks;
  for (const Json& check : delegation.at("checks")) {
    const std::string result = text_at(check, "result");
    const Tone tone = result == "ok"       ? Tone::kGood
                      : result == "failed" ? Tone::kBad
                                           : Tone::kWarning;
    checks.rows.push_back(
        {{"; " + result, tone}, text_at(check, "check"), text_at(check, "detail")});
  }
  screen.table(checks);
  const bool works = delegation.at("works");
  screen.line(fmt::format("; Through {}, the delegation {}.", text_at(delegation, "resolver"),
                          works ? "works" : "does not work as configured"),
              works ? Tone::kGood : Tone::kBad);
}

Result<const zones::Zone*> find_served_zone(const zones::ZoneSet& zones, zones::NameView origin) {
  const zones::Zone* zone = zones.find(zones::Name::folded(origin));
  if (zone != nullptr && zone->origin() == origin) return zone;
  if (zone == nullptr) return failure("the configuration has no zone {}", origin.to_string());
  return failure("{} is not a zone, but a name in {}", origin.to_string(),
                 zone->origin().to_string());
}

int run_delegation(Session& session) {
  Flags& flags = session.flags;
  const auto origin =
      flags.parse("ZONE", [](std::string_view text) { return zones::Name::parse(trim(text)); });
  const auto resolver = flags.parse(
      "--resolver", [](std::string_view text) { return SocketAddress::parse(text, 53); });
  if (flags.has("--each-server") && !resolver) flags.refuse("--each-server", "it needs --resolver");
  if (flags.error()) return session.bad_usage();

  const auto state = load_at_rest(session.config_path());
  if (!state) return session.fail(state.error());
  const auto zone = find_served_zone(state->catalog->zones, *origin);
  if (!zone) return session.fail(zone.error());

  Json delegation = describe_delegation(*state, **zone);
  if (!resolver) return session.report(delegation, print_delegation);
  const Json checks = check_delegation(*state, **zone, *resolver, flags.has("--each-server"));
  const bool works = std::none_of(checks.begin(), checks.end(),
                                  [](const Json& check) { return check.at("result") == "failed"; });
  delegation.update({{"resolver", resolver->to_string()}, {"checks", checks}, {"works", works}});
  return session.report(delegation, print_delegation, works ? kExitOk : kExitFailed);
}

}  // namespace

Command delegation_command() {
  return {{"delegation",
           "The records to give a zone's parent, and whether the delegation works",
           {{"ZONE", "ZONE", "One of the configuration's zones", Count::kRequired},
            {"--resolver", "ADDRESS[:PORT]", "Check the delegation through this resolver"},
            {"--each-server", "", "Also ask the parent, and each nameserver that either lists"}}},
          run_delegation};
}

}  // namespace gslb::ctl
