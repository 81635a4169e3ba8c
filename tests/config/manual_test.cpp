#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "server/sources/config/configuration.h"
#include "server/sources/config/zone_loading.h"
#include "tests/support/manual.h"
#include "tests/support/paths.h"

namespace gslb::test::config_tests {
namespace {

std::vector<std::string> code_spans(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '`');
  std::vector<std::string> spans;
  for (size_t i = 1; i < parts.size(); i += 2) spans.emplace_back(parts[i]);
  return spans;
}

// From the tables that are headed "Key", or "Key under" and the places where they apply.
std::set<std::string> keys_documented_in(std::string_view page) {
  std::set<std::string> keys;
  std::vector<std::string> parents;
  for (const std::string_view line : split(page, '\n')) {
    if (!line.starts_with('|')) {
      parents.clear();
      continue;
    }
    const std::string_view cell = trim(split(line, '|').at(1));
    if (cell == "Key") {
      parents = {""};
    } else if (cell.starts_with("Key under")) {
      for (const std::string& parent : code_spans(cell)) parents.push_back(parent + '.');
    } else if (cell.starts_with('`')) {
      for (const std::string& parent : parents) keys.insert(parent + code_spans(cell).front());
    }
  }
  return keys;
}

TEST(Manual, EveryExampleLoadsWithoutAWarning) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("examples"))) {
    if (entry.path().extension() != ".yaml") continue;
    const std::string path = entry.path();
    ++count;
    Diagnostics diagnostics;
    EXPECT_TRUE(config::load_configuration(path, diagnostics)) << path;
    EXPECT_EQ(diagnostics.to_string(), "");
  }
  EXPECT_GT(count, 0);
}

TEST(Manual, EveryWholeConfigurationOnAPageLoads) {
  int count = 0;
  for (const std::string& page : manual_pages()) {
    for (const std::string& text : fenced_blocks(read_source(page), "yaml")) {
      // A block is a whole configuration if it has the one required key.
      if (("\n" + text).find("\nzones:") == std::string::npos) continue;
      ++count;
      // The files that a page names are the reader's to supply.
      Diagnostics diagnostics;
      auto settings = config::parse_settings(text, page, diagnostics, config::Credentials::kSkip);
      const auto is_generated = [](const config::ZoneSettings& zone) { return zone.file.empty(); };
      if (settings && std::ranges::all_of(settings->zones, is_generated)) {
        config::load_zones(*settings, diagnostics);
      }
      EXPECT_EQ(diagnostics.error_count(), 0) << diagnostics.to_string() << text;
    }
  }
  EXPECT_GE(count, 2);
}

TEST(Manual, ListsExactlyTheKeysThatTheReaderAccepts) {
  std::set<std::string> accepted;
  for (const std::string& key : config::configuration_keys()) {
    // A template has a service's keys.
    if (key.starts_with("kubernetes.templates.")) continue;
    // What lies within a pool's keys is listed once, under services.
    const bool is_within = key.starts_with("pools.*.") && std::ranges::count(key, '.') > 2;
    accepted.insert(is_within ? "services" + key.substr(key.find('.')) : key);
  }
  EXPECT_THAT(keys_documented_in(read_source("docs/configuration.md")),
              ::testing::ContainerEq(accepted));
}

TEST(Manual, ListsEveryAlertWithItsWaitAndSeverity) {
  const std::string rules = read_source("packaging/prometheus/alerts.yml");
  std::vector<std::string> rows;
  std::string name;
  std::string wait;
  for (const std::string_view line : split(rules, '\n')) {
    const std::vector<std::string_view> words = split(trim(line), ' ');
    if (trim(line).starts_with("- alert: ")) {
      name = words.back();
      wait.clear();
    } else if (trim(line).starts_with("for: ")) {
      wait = fmt::format(" {}", words.back());
    } else if (trim(line).starts_with("labels: ")) {
      const char* bold = words.back() == "critical}" ? "**" : "";
      rows.push_back(fmt::format("| {0}`{1}`{0} |{2} |", bold, name, wait));
    }
  }
  ASSERT_FALSE(rows.empty());
  EXPECT_THAT(matches_in(read_source("docs/alerts.md"), R"(\n(\| \**`\w+`\** \|[^|]*\|))"),
              ::testing::UnorderedElementsAreArray(rows));
}

}  // namespace
}  // namespace gslb::test::config_tests
