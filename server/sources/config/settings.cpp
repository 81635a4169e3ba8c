#include "server/sources/config/settings.h"

#include "server/sources/config/alias_checks.h"
#include "server/sources/config/sections.h"
#include "server/sources/config/zone_aliases.h"

namespace gslb::config {
namespace {

// A section may rely on those before it.
constexpr std::array kSections{
    read_server_section,      //
    read_traffic_section,     //
    read_operations_section,  //
    read_notify_section,      //
    read_tsig_section,        //
    read_zones_section,       //
    read_regions_section,     //
    read_geo_section,         //
    read_fleet_section,       //
    read_latency_section,     //
    read_aliases_section,     //
    read_api_section,         //
    read_guards_section,      //
    read_kubernetes_section,  //
};

// The objects and the zones' records are compared for themselves.
Digests digests_of(const YamlValue& root) {
  Digests digests;
  if (!root.is_map()) return digests;
  for (const auto& [key, value] : root.entries(SIZE_MAX)) {
    const std::string name = key.text().value_or("");
    if (name == "regions" && value.is_map()) {
      for (const YamlEntry& region : value.entries(SIZE_MAX)) {
        digests["regions." + region.key.text().value_or("")] = region.value.digest();
      }
    } else if (name != "services" && name != "pools" && !name.starts_with("x-")) {
      digests[name] = value.digest();
    }
  }
  return digests;
}

class SettingsReader {
 public:
  SettingsReader(const std::string& path, Credentials credentials, Diagnostics& diagnostics,
                 FileReader& files,
                 std::shared_ptr<const model::Model> previous = model::Model::empty())
      : files_(files),
        draft_{.settings{.path = path,
                         .is_offline = credentials == Credentials::kSkip,
                         .model = std::move(previous)},
               .credentials = CredentialFiles(credentials),
               .diagnostics = diagnostics,
               .is_last_good = files.is_all_stand_ins} {}

  void operator()(const YamlValue& root) {
    was_run_ = true;
    YamlFields fields = root.fields();
    files_.is_watched = fields["reload_on_change"].boolean().value_or(false);
    draft_.settings.reload_on_change = files_.is_watched;
    for (const auto read_section : kSections) read_section(fields, draft_);
    files_.inputs.stamps.erase(draft_.settings.state_dir);
    files_.note_guards(draft_.settings.guards);
    draft_.settings.geo_rules = draft_.geo;
    draft_.settings.digests = digests_of(root);
    keep_zone_alias_region(*draft_.settings.model, draft_.globals);
    read_services_section(root, fields, draft_, files_);
    check_fleet(draft_);
    check_latency(draft_);
    if (draft_.is_sound(root)) check_regions(draft_);
  }

  Settings finish() {
    if (!was_run_) draft_.settings.model = model::Model::empty();
    if (draft_.settings.is_offline) stand_in_for_aliases(draft_.settings);
    return std::move(draft_.settings);
  }

  std::optional<Settings> finish_if_sound() {
    if (draft_.diagnostics.error_count() != draft_.errors_before) return std::nullopt;
    return finish();
  }

 private:
  FileReader& files_;
  Draft draft_;
  bool was_run_ = false;
};

}  // namespace

std::optional<Settings> read_settings(const std::string& path, Diagnostics& diagnostics,
                                      Credentials credentials) {
  FileReader files;
  SettingsReader reader(path, credentials, diagnostics, files);
  files.read(path, SourceFile::Kind::kMain, diagnostics, std::ref(reader));
  return reader.finish_if_sound();
}

std::optional<Settings> parse_settings(std::string_view text, const std::string& path,
                                       Diagnostics& diagnostics, Credentials credentials) {
  FileReader files;
  SettingsReader reader(path, credentials, diagnostics, files);
  read_yaml(text, path, diagnostics, std::ref(reader));
  return reader.finish_if_sound();
}

Settings read_partial_settings(const std::string& path, Diagnostics& diagnostics,
                               std::shared_ptr<const model::Model> previous, FileReader& files) {
  SettingsReader reader(path, Credentials::kRead, diagnostics, files, std::move(previous));
  files.read(path, SourceFile::Kind::kMain, diagnostics, std::ref(reader));
  return reader.finish();
}

std::set<std::string> configuration_keys() {
  Diagnostics ignored;
  FileReader files;
  SettingsReader reader("", Credentials::kSkip, ignored, files);
  return accepted_keys(std::ref(reader));
}

}  // namespace gslb::config
