#include "server/sources/config/latency_section.h"

#include "base/memory.h"
#include "base/regular_file.h"
#include "server/model/geography.h"
#include "server/model/zone_alias_region.h"
#include "server/sources/config/sections.h"
#include "server/sources/config/token_keys.h"
#include "server/sources/config/values.h"

namespace gslb::config {
namespace {

Result<std::string> parse_builder_url(std::string_view text) {
  Result<std::string> url = parse_http_url(text);
  if (!url) return url;
  if (url->find('@') != std::string::npos) {
    return failure("cannot hold a user or a password; set token_file beside it");
  }
  while (url->ends_with('/')) url->pop_back();
  if (url->find_first_of("?#") == std::string::npos && url->find("/v1/") == std::string::npos) {
    return url;
  }
  return failure("must be the builder's admin listener, as in https://ns1.example.com:8053");
}

void read_builder_access(const YamlValue& from, YamlFields& fields, CredentialFiles& files,
                         latency::Settings& settings) {
  const YamlValue token = fields["token_file"];
  const YamlValue tls = fields["tls"];
  settings.from = from.parse(parse_builder_url).value_or("");
  settings.token = read_token_secret(token, files).value_or("");
  settings.tls = read_tls_of_url(tls, settings.from, files);
  if (from && !token) {
    from.error("needs token_file beside it, with a token that can: [read, samples] there");
  }
  if (from) return;
  token.has_no_effect("without from");
  tls.has_no_effect("without from");
}

}  // namespace

void read_latency_section(YamlFields& root, Draft& draft) {
  const YamlValue value = root["latency"];
  if (!value) return;
  const size_t errors_before = value.error_count();
  YamlFields fields = value.fields();
  const YamlValue build = fields["build"];
  const YamlValue from = fields["from"];
  const YamlValue map = fields["map"];
  const YamlValue interval = fields["interval"];

  latency::Settings& settings = draft.settings.latency.emplace();
  const bool builds = build.boolean().value_or(false);
  if (from) settings.source = latency::Source::kAnotherNode;
  if (map) settings.source = latency::Source::kFile;
  settings.map_file = map.file_path().value_or("");
  settings.interval = interval.duration(1s, 24h).value_or(settings.interval);
  read_builder_access(from, fields, draft.credentials, settings);

  if (map) interval.has_no_effect("on a map from a file");
  if (builds && !draft.settings.admin) build.warning("no sample can arrive without `admin`");
  if (builds && from) {
    from.error("cannot stand beside build; a node whose `from` leads to itself is the builder");
  } else if (map && (builds || from)) {
    map.error(fmt::format("cannot stand beside {}; a node has one map", from ? "from" : "build"));
  } else if (!builds && !from && !map && value.error_count() == errors_before) {
    value.error("needs one of `build: true`, `from: URL` and `map: FILE`");
  }
}

void check_latency(const Draft& draft) {
  if (draft.settings.latency || !model::uses_latency(*draft.settings.model)) return;
  draft.diagnostics.warning({draft.settings.path},
                            "`policy: latency` answers as `nearest` does, since there is no map; "
                            "add a `latency` section");
}

std::vector<std::string> latency_regions(const model::Model& model) {
  std::vector<std::string> names;
  for (const model::Region& region : model::declared_regions(model.regions)) {
    names.push_back(region.name);
  }
  return names;
}

std::shared_ptr<const geo::LatencyMap> read_latency_map(const std::string& path,
                                                        const model::Model& model,
                                                        Diagnostics& diagnostics) {
  Result<std::string> text = Error{};
  const Status fitted =
      within_memory([&] { text = read_regular_file(path, geo::LatencyMap::kMaxBytes); });
  if (fitted && text) return latency_map_in(*text, path, model, diagnostics);
  diagnostics.error({}, "latency map: " + (fitted ? text.error() : fitted.error()).message);
  return nullptr;
}

std::shared_ptr<const geo::LatencyMap> latency_map_in(std::string_view text,
                                                      const std::string& name,
                                                      const model::Model& model,
                                                      Diagnostics& diagnostics) {
  std::shared_ptr<const geo::LatencyMap> map;
  const Status fitted = within_memory([&] {
    auto parsed = geo::parse_latency_map(text, name, latency_regions(model), diagnostics);
    if (parsed) map = std::make_shared<geo::LatencyMap>(*std::move(parsed));
  });
  if (!fitted) diagnostics.error({name}, fitted.error().message);
  return map;
}

}  // namespace gslb::config
