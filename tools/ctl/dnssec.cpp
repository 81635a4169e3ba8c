// These commands work on the key files alone. A running gslbd sees the change at its next reload.

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "server/sources/config/values.h"
#include "tools/ctl/command.h"
#include "tools/ctl/session.h"
#include "zones/dnssec/key_schedule.h"
#include "zones/dnssec/key_succession.h"

namespace gslb::ctl {
namespace {

// A zone's keys as they are on disk.
struct KeyRing {
  [[nodiscard]] zones::KeyState state_of(const zones::StoredKey& key, Time when) const {
    return zones::timing_in_force(key, keys).state_at(when);
  }
  [[nodiscard]] const zones::StoredKey* find_active() const {
    const auto found = std::ranges::find_if(keys, [this](const zones::StoredKey& key) {
      return state_of(key, now) == zones::KeyState::kActive;
    });
    return found == keys.end() ? nullptr : &*found;
  }

  std::string zone;  // As in the configuration.
  std::string folder;
  Time now;
  std::vector<zones::StoredKey> keys;
};

Result<std::string> find_key_folder(const Session& session, const std::string& zone) {
  if (session.flags.has("--keys")) return session.flag("--keys");
  const auto settings = load_settings(session.config_path());
  if (!settings) return settings.error();
  const auto found = std::ranges::find(settings->zones, zone, &config::ZoneSettings::name);
  if (found == settings->zones.end()) return failure("the configuration has no zone {}.", zone);
  if (!found->key_folder.empty()) return found->key_folder;
  return failure(
      "the zone {}. is not signed; give it \"dnssec: {{keys: keys/}}\" in {}, or name a folder "
      "with --keys",
      zone, settings->path);
}

Result<KeyRing> open_key_ring(const Session& session, const std::string& zone) {
  const auto path = find_key_folder(session, zone);
  if (!path) return path.error();
  KeyRing ring{zone, *path, std::chrono::floor<std::chrono::seconds>(wall_now())};
  if (std::error_code error; !std::filesystem::exists(ring.folder, error) && !error) return ring;

  const auto folder = zones::KeyFolder::list(ring.folder);
  if (!folder) return folder.error();
  Diagnostics diagnostics;
  ring.keys = folder->read(config::wire_name(zone), ring.now, diagnostics);
  if (diagnostics.error_count() > 0) return errors_of(diagnostics);
  return ring;
}

// Call it after reading the command's other flags.
int with_key_ring(Session& session, const std::function<Result<Json>(KeyRing&)>& work,
                  const Session::Printer& print) {
  const auto zone = session.flags.parse(
      "ZONE", [](std::string_view text) { return model::parse_zone_name(trim(text)); });
  if (session.flags.error()) return session.bad_usage();
  auto ring = open_key_ring(session, *zone);
  const Result<Json> report = ring ? work(*ring) : ring.error();
  return report ? session.report(*report, print) : session.fail(report.error());
}

Error no_keys(const KeyRing& ring) {
  return failure("{0} holds no key of {1}.; make one with: gslbctl dnssec keygen {1}.", ring.folder,
                 ring.zone);
}

Json describe_key(const zones::StoredKey& stored, const KeyRing& ring) {
  const auto date = [](Time time) {
    return time == kNever || time == Time() ? Json() : Json(format_rfc3339(time));
  };
  const bool is_revoked = zones::timing_in_force(stored, ring.keys).revoke <= ring.now;
  const zones::PublicKey key = (is_revoked ? stored.key->revoked() : stored.key)->public_key();
  return {{"zone", key.owner.to_string()},
          {"tag", key.tag()},
          {"algorithm", to_string(key.algorithm())},
          {"entry_point", key.is_entry_point()},
          {"flags", zones::WireReader(key.rdata).u16()},
          {"state", to_string(ring.state_of(stored, ring.now))},
          {"ttl_s", key.ttl},
          {"activate_at", date(stored.timing.activate)},
          {"retire_at", date(stored.timing.inactive)},
          {"public_file", stored.public_path()},
          {"private_file", stored.private_path()},
          {"ds", key.ds_line()}};
}

Json describe_keys(const KeyRing& ring) {
  Json keys = Json::array();
  for (const zones::StoredKey& key : ring.keys) keys.push_back(describe_key(key, ring));
  return {{"zone", ring.zone + "."}, {"keys", keys}};
}

void print_keys(const Json& report, Screen& screen) {
  Table table{{">TAG", "ALGORITHM", "FLAGS", "STATE", "SIGNS FROM", "UNTIL", "FILE"}};
  for (const Json& key : report.at("keys")) {
    const std::string state = text_at(key, "state");
    table.rows.push_back({text_at(key, "tag"), text_at(key, "algorithm"), text_at(key, "flags"),
                          Cell(state, state == "active" ? Tone::kGood : Tone::kPlain),
                          text_at(key, "activate_at"), text_at(key, "retire_at"),
                          text_at(key, "public_file")});
  }
  screen.table(table);
}

Result<zones::KeyAlgorithm> parse_algorithm(std::string_view text) {
  const std::string name = to_lower(trim(text));
  if (name == "ecdsap256sha256" || name == "p256" || name == "13")
    return zones::KeyAlgorithm::kEcdsaP256;
  if (name == "ed25519" || name == "15") return zones::KeyAlgorithm::kEd25519;
  return failure("it must be ecdsap256sha256 or ed25519");
}

Result<Json> add_key(const KeyRing& ring, std::optional<zones::KeyAlgorithm> algorithm,
                     std::optional<Duration> ttl) {
  if (ring.keys.size() >= zones::KeySchedule::kMaxKeys) {
    return failure("{}. already has {} keys, which is the limit", ring.zone, ring.keys.size());
  }
  zones::KeyTiming timing{.created = ring.now, .publish = ring.now, .activate = ring.now};
  uint32_t seconds = zones::PublicKey::kDefaultTtl;
  // A successor is like the key in use, and must not sign until resolvers have had time to see it.
  if (const zones::StoredKey* active = ring.find_active()) {
    timing.activate = kNever;
    const zones::PublicKey& model = active->key->public_key();
    seconds = model.ttl;
    if (!algorithm && model.algorithm() == zones::KeyAlgorithm::kEd25519)
      algorithm = model.algorithm();
  }
  if (ttl) seconds = *ttl / 1s;

  std::shared_ptr<const zones::SigningKey> key;
  const auto has_its_tag = [&](const zones::StoredKey& other) {
    return other.key->tag() == key->tag();
  };
  while (!key || std::ranges::any_of(ring.keys, has_its_tag)) {
    key = zones::SigningKey::generate(config::wire_name(ring.zone),
                                      algorithm.value_or(zones::KeyAlgorithm::kEcdsaP256), seconds);
  }
  const auto stored = zones::store_new_key(ring.folder, key, timing);
  if (!stored) return stored.error();
  return describe_key(*stored, ring);
}

void print_new_key(const Json& key, Screen& screen) {
  const std::string zone = text_at(key, "zone");
  screen.line(
      fmt::format("Made key {} ({}) for {}", text_at(key, "tag"), text_at(key, "algorithm"), zone),
      Tone::kStrong);
  screen.line("  " + text_at(key, "public_file"));
  screen.line("  " + text_at(key, "private_file"));
  screen.line("Copy both files to each of the zone's nameservers, and reload them.");
  if (text_at(key, "state") == "active") {
    screen.line("Once they all sign, give the parent the output of: gslbctl dnssec ds " + zone);
    return;
  }
  screen.line(
      "The zone has a key already, so this one is a standby. To roll over to it, see dnssec.md "
      "and:");
  screen.line(fmt::format("  gslbctl dnssec activate {} {}", zone, text_at(key, "tag")));
}

int run_keygen(Session& session) {
  const auto algorithm = session.flags.parse("--algorithm", parse_algorithm);
  const auto ttl = session.flags.duration("--ttl", 1s, 24h);
  return with_key_ring(
      session, [&](const KeyRing& ring) { return add_key(ring, algorithm, ttl); }, print_new_key);
}

Result<Json> describe_for_parent(const KeyRing& ring) {
  if (ring.keys.empty()) return no_keys(ring);
  Diagnostics about_later_dates;
  const auto schedule = zones::KeySchedule::make(ring.keys, ring.now, about_later_dates);
  if (!schedule) return schedule.error();
  Json report{{"zone", ring.zone + "."}, {"ds", Json::array()}, {"dnskey", Json::array()}};
  for (const auto& key : schedule->at(ring.now).for_parent) {
    report["ds"].push_back(key->public_key().ds_line());
    report["dnskey"].push_back(key->public_key().dnskey_line());
  }
  return report;
}

int run_ds(Session& session) {
  const char* form = session.flags.has("--dnskey") ? "dnskey" : "ds";
  return with_key_ring(session, describe_for_parent, [form](const Json& report, Screen& screen) {
    for (const std::string& line : texts_at(report, form)) screen.line(line);
  });
}

int run_list_keys(Session& session) {
  const auto list = [](const KeyRing& ring) -> Result<Json> {
    if (ring.keys.empty()) return no_keys(ring);
    return describe_keys(ring);
  };
  return with_key_ring(session, list, print_keys);
}

// Resolvers that hold the keys from before it was published would reject what it signs.
Status check_known_by(const KeyRing& ring, const zones::StoredKey& key, Time when) {
  if (ring.find_active() == nullptr) return {};
  if (ring.state_of(key, ring.now) == zones::KeyState::kUnused) {
    return failure("key {} is not published yet", key.key->tag());
  }
  const Time published = key.timing.publish == kNever ? Time() : key.timing.publish;
  const Time known = published + std::chrono::seconds(ring.find_active()->key->public_key().ttl);
  if (when >= known) return {};
  return failure("resolvers may not know key {} for another {}", key.key->tag(),
                 format_duration(known - when));
}

// A key retires those with its flags. An entry point also retires the zone-signing keys of other
// algorithms, which lose their own entry points by it.
bool is_succeeded_by(const zones::StoredKey& key, const zones::PublicKey& chosen,
                     const KeyRing& ring, Time when) {
  const zones::PublicKey& half = key.key->public_key();
  if (half.is_entry_point() == chosen.is_entry_point()) {
    return ring.state_of(key, when) == zones::KeyState::kActive;
  }
  return chosen.is_entry_point() && half.algorithm() != chosen.algorithm() &&
         key.timing.inactive > when;
}

// When a change of algorithm is undone, a zone-signing key comes back with its entry point.
bool was_retired_with(const zones::StoredKey& key, const zones::StoredKey& chosen) {
  const zones::PublicKey& half = key.key->public_key();
  return !half.is_entry_point() && chosen.key->public_key().is_entry_point() &&
         half.algorithm() == chosen.key->public_key().algorithm() &&
         key.timing.inactive != kNever && key.timing.inactive == chosen.timing.inactive;
}

Status hand_over(KeyRing& ring, zones::StoredKey& chosen, Time when) {
  // The new key first: if this is cut short both sign, which does no harm.
  std::vector<std::pair<zones::StoredKey*, Time>> retirements{{&chosen, kNever}};
  for (zones::StoredKey& key : ring.keys) {
    if (&key == &chosen) continue;
    if (was_retired_with(key, chosen)) {
      retirements.emplace_back(&key, kNever);
    } else if (is_succeeded_by(key, chosen.key->public_key(), ring, when)) {
      retirements.emplace_back(&key, when);
    } else if (key.policy) {
      // BIND's states make sense only all together, so every key passes to its dates.
      retirements.emplace_back(&key, key.timing.inactive);
    }
  }
  if (ring.state_of(chosen, ring.now) != zones::KeyState::kActive) chosen.timing.activate = when;
  for (const auto& [key, date] : retirements) {
    key->timing.inactive = date;
    if (Status stored = zones::store_timing(*key); !stored) return stored;
  }
  return {};
}

Result<Json> activate_key(KeyRing& ring, uint64_t tag, Duration delay, bool force) {
  const auto chosen = std::ranges::find_if(ring.keys, [tag](const zones::StoredKey& key) {
    return (key.timing.revoke != kNever && key.key->revoked()->tag() == tag) ||
           key.key->tag() == tag;
  });
  if (chosen == ring.keys.end()) return failure("{}. has no key with the tag {}", ring.zone, tag);
  const Time when = std::chrono::ceil<std::chrono::seconds>(ring.now + delay);
  if (zones::timing_in_force(*chosen, ring.keys).revoke <= when) {
    return failure("key {} is revoked, and can never sign again", tag);
  }
  if (const Status known = check_known_by(ring, *chosen, when); !known && !force) {
    return failure("{}; wait, or add --force", known.error().message);
  }
  if (const Status stored = hand_over(ring, *chosen, when); !stored) return stored.error();
  return describe_keys(ring);
}

int run_activate(Session& session) {
  const auto tag = session.flags.integer("TAG", 0, UINT16_MAX);
  const Duration delay = session.flags.duration("--in", 0s, 365 * 24h).value_or(0s);
  const bool force = session.flags.has("--force");
  return with_key_ring(
      session, [&](KeyRing& ring) { return activate_key(ring, tag.value_or(0), delay, force); },
      [](const Json& report, Screen& screen) {
        print_keys(report, screen);
        screen.line("Copy the folder to each of the zone's nameservers, and reload them.");
      });
}

std::vector<OptionSpec> key_options(std::vector<OptionSpec> own) {
  own.insert(own.begin(),
             {"ZONE", "ZONE", "A zone that has dnssec in the configuration", Count::kRequired});
  own.push_back({"--keys", "FOLDER", "Where its keys are, in place of the configuration"});
  return own;
}

}  // namespace

Command dnssec_keygen_command() {
  return {
      {"dnssec keygen", "Make a zone's first key, or a standby to roll over to",
       key_options({{"--algorithm", "NAME", "ecdsap256sha256 (the default) or ed25519"},
                    {"--ttl", "TIME", "Of the DNSKEY record (that of the key in use, or 1h)"}})},
      run_keygen};
}

Command dnssec_ds_command() {
  return {
      {"dnssec ds", "The DS records that the zone's parent should have",
       key_options({{"--dnskey", "", "DNSKEY records instead, which some registries ask for"}})},
      run_ds};
}

Command dnssec_list_command() {
  return {{"dnssec list", "A zone's keys, and what each is doing", key_options({})}, run_list_keys};
}

Command dnssec_activate_command() {
  return {{"dnssec activate", "Have a standby key sign, and retire the one before it",
           key_options({{"TAG", "TAG", "The standby's key tag", Count::kRequired},
                        {"--in", "TIME", "After this long (at once)"},
                        {"--force", "", "Even if resolvers cannot know the key yet"}})},
          run_activate};
}

}  // namespace gslb::ctl
