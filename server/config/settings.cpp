#include "server/config/settings.h"

#include "server/config/sections.h"

namespace gslb {
namespace {

// A section may rely on those before it.
constexpr std::array kSections{
    read_server_section,      //
    read_traffic_section,     //
    read_operations_section,  //
    read_zones_section,       //
    read_regions_section,     //
    read_geo_section,         //
    read_services_section,    //
    read_fleet_section,       //
};

class SettingsReader {
 public:
  SettingsReader(const std::string& path, Credentials credentials)
      : draft_{.settings{.path = path}, .credentials = CredentialFiles(credentials)} {}

  void operator()(const YamlValue& root) {
    YamlFields fields = root.fields();
    for (const auto read_section : kSections) read_section(fields, draft_);
    if (root.error_count() == 0) check_regions(draft_);
  }

  Settings finish() {
    draft_.settings.plan = std::make_shared<const Plan>(std::move(draft_.plan));
    return std::move(draft_.settings);
  }

 private:
  Draft draft_;
};

}  // namespace

std::optional<Settings> read_settings(const std::string& path, Diagnostics& diagnostics,
                                      Credentials credentials) {
  SettingsReader reader(path, credentials);
  if (!read_yaml_file(path, diagnostics, std::ref(reader))) return std::nullopt;
  return reader.finish();
}

std::optional<Settings> parse_settings(std::string_view text, const std::string& path,
                                       Diagnostics& diagnostics, Credentials credentials) {
  SettingsReader reader(path, credentials);
  if (!read_yaml(text, path, diagnostics, std::ref(reader))) return std::nullopt;
  return reader.finish();
}

Settings read_partial_settings(const std::string& path, Diagnostics& diagnostics) {
  SettingsReader reader(path, Credentials::kRead);
  read_yaml_file(path, diagnostics, std::ref(reader));
  return reader.finish();
}

std::set<std::string> configuration_keys() {
  SettingsReader reader("", Credentials::kSkip);
  return accepted_keys(std::ref(reader));
}

}  // namespace gslb
