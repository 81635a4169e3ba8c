#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/log.h"
#include "server/admin/settings.h"
#include "server/fleet/settings.h"
#include "server/latency/settings.h"
#include "server/model/model.h"
#include "server/model/name_pattern.h"
#include "server/net/settings.h"
#include "server/notify/settings.h"
#include "server/primary/settings.h"
#include "server/query/catalog.h"
#include "server/sources/config/api_section.h"
#include "server/sources/config/guard_settings.h"
#include "server/sources/config/yaml_reader.h"
#include "server/sources/secondary/settings.h"
#include "zones/generated_zone.h"

namespace gslb::kubernetes {
struct Settings;
}  // namespace gslb::kubernetes

// What a configuration file says. Names are in lower case, without a final dot, and paths are ready
// to open.
namespace gslb::config {

struct FileReader;

// What the holder of a key may change by dynamic update. An empty list allows everything.
struct UpdateGrant {
  zones::SharedTsigKey key;
  std::vector<model::NamePattern> names;
  std::vector<zones::RecordType> types;
};

struct ZoneSettings {
  std::string name;                            // Empty for the root.
  std::string file;                            // Empty: the zone is generated from its nameservers.
  std::vector<zones::Nameserver> nameservers;  // Empty when there is a file.
  std::optional<size_t> parent;                // The deepest of Settings::zones that encloses it.
  Origin origin;
  std::vector<primary::Grant> transfers;
  std::string key_folder;  // Empty: the zone is not signed.
  Origin key_origin;
  std::vector<UpdateGrant> updates;
  std::optional<secondary::Settings> secondary;  // In place of a file and nameservers.
};

struct GeoDatabase {
  std::string path;
  Origin origin;
};

struct LogSettings {
  LogFormat format = LogFormat::kText;
  uint32_t decisions_one_in = 0;  // 0: no steering decision is logged.
};

// Of what is written under each key, by which a reload can tell what differs and keep no secret.
using Digests = std::map<std::string, uint64_t>;

struct Settings {
  std::string path;  // Of the configuration file.
  net::Settings net;
  net::Defences defences;
  std::string state_dir;
  std::optional<admin::Settings> admin;
  LogSettings log;
  std::vector<notify::Receiver> notify;
  std::optional<fleet::Settings> fleet;
  std::optional<latency::Settings> latency;
  std::string nsid;
  std::vector<query::CookieSecret> cookie_secrets;  // Empty: a random one.
  zones::TsigKeys tsig_keys;
  std::vector<GeoDatabase> databases;  // Empty: the bundled one, if any is needed.
  std::vector<ZoneSettings> zones;
  std::vector<SocketAddress> resolvers;  // For aliases. Empty: the system's.
  Origin resolvers_origin;
  model::GeoRules geo_rules;  // The global ones.
  ApiTargets api_targets;
  std::optional<GuardSettings> guards;
  bool reload_on_change = false;
  std::shared_ptr<const kubernetes::Settings> kubernetes;  // Null without clusters.
  Digests digests;
  bool is_offline = false;                        // Read with Credentials::kSkip.
  std::shared_ptr<const model::Model> model;      // Never null.
  std::vector<Origin> service_origins;            // By ServiceId.
  std::map<std::string, std::string> pool_files;  // Where each shared pool is declared.
};

// Secret and certificate files. A tool that sends no probes can skip them, and so run where they
// are missing or private; the values that they would give are then empty. Such a tool makes no
// lookups either, so its aliases get stand-in addresses.
enum class Credentials { kRead, kSkip };

// Nothing if the file has errors. It opens no zone file and no geo database.
std::optional<Settings> read_settings(const std::string& path, Diagnostics& diagnostics,
                                      Credentials credentials = Credentials::kRead);
// The same for text that stands for the file at `path`.
std::optional<Settings> parse_settings(std::string_view text, const std::string& path,
                                       Diagnostics& diagnostics,
                                       Credentials credentials = Credentials::kRead);

// The sound parts of a file that may have errors: fit to be checked further, but not to be served.
// Its model is `previous` with the file's difference from it, and that very one if there is none.
Settings read_partial_settings(const std::string& path, Diagnostics& diagnostics,
                               std::shared_ptr<const model::Model> previous, FileReader& files);

// As in "services.*.endpoints[].region".
std::set<std::string> configuration_keys();

}  // namespace gslb::config
