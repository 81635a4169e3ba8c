// Run by the build, to make the bundled country database.

#include <cstdio>
#include <vector>

#include "base/file.h"
#include "base/program.h"
#include "tools/geo_bundle/tor_geoip.h"

namespace gslb {
namespace {

constexpr size_t kMaxInputBytes = 256 << 20;

Status make_bundle(std::span<char* const> inputs, const std::string& output) {
  std::vector<std::string> texts;
  for (const char* path : inputs) {
    auto text = read_file(path, kMaxInputBytes);
    if (!text) return text.error();
    texts.push_back(std::move(*text));
  }
  const auto database = convert_tor_geoip(texts);
  if (!database) return database.error();
  return replace_file(output, *database);
}

}  // namespace
}  // namespace gslb

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::print(stderr, "usage: gslb-geo-bundle GEOIP GEOIP6 OUTPUT.mmdb\n");
    return gslb::kExitUsage;
  }
  const gslb::Status made = gslb::make_bundle({argv + 1, 2}, argv[3]);
  if (!made) fmt::print(stderr, "gslb-geo-bundle: {}\n", made.error().message);
  return made ? gslb::kExitOk : gslb::kExitFailed;
}
