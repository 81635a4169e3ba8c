#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "server/config/configuration.h"
#include "server/config/zone_loading.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"

namespace gslb::test {
namespace {

std::vector<std::string> source_files(std::string_view folder, std::string_view extension) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(source_path(folder))) {
    if (entry.path().extension() == extension) paths.push_back(entry.path());
  }
  return paths;
}

std::string page_text(const std::string& path) { return must(read_file(path, size_t{1} << 20)); }

// A YAML block is a whole configuration if it has the one required key. Each is padded with empty
// lines, so that messages give the page's own line numbers.
std::vector<std::string> configurations_in(std::string_view page) {
  constexpr std::string_view kOpening = "```yaml\n";
  std::vector<std::string> found;
  for (size_t at = 0; (at = page.find(kOpening, at)) != std::string_view::npos;) {
    at += kOpening.size();
    std::string block(std::ranges::count(page.substr(0, at), '\n'), '\n');
    block += page.substr(at, page.find("```", at) - at);
    if (block.find("\nzones:") != std::string::npos) found.push_back(block);
  }
  return found;
}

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
  const std::vector<std::string> examples = source_files("examples", ".yaml");
  ASSERT_FALSE(examples.empty());
  for (const std::string& path : examples) {
    Diagnostics diagnostics;
    EXPECT_TRUE(load_configuration(path, diagnostics)) << path;
    EXPECT_EQ(diagnostics.to_string(), "");
  }
}

TEST(Manual, EveryWholeConfigurationOnAPageLoads) {
  std::vector<std::string> pages = source_files("docs", ".md");
  for (const std::string& page : source_files(".", ".md")) pages.push_back(page);
  int count = 0;
  for (const std::string& page : pages) {
    for (const std::string& text : configurations_in(page_text(page))) {
      ++count;
      // The files that a page names are the reader's to supply.
      Diagnostics diagnostics;
      const auto settings = parse_settings(text, page, diagnostics, Credentials::kSkip);
      const auto is_generated = [](const ZoneSettings& zone) { return zone.file.empty(); };
      if (settings && std::ranges::all_of(settings->zones, is_generated)) {
        load_zones(*settings, diagnostics);
      }
      EXPECT_EQ(diagnostics.error_count(), 0) << diagnostics.to_string();
    }
  }
  EXPECT_GE(count, 2);
}

TEST(Manual, ListsExactlyTheKeysThatTheReaderAccepts) {
  EXPECT_THAT(keys_documented_in(page_text(source_path("docs/configuration.md"))),
              ::testing::ContainerEq(configuration_keys()));
}

}  // namespace
}  // namespace gslb::test
