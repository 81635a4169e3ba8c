#include <gmock/gmock.h>

#include <cctype>
#include <filesystem>

#include "base/text.h"
#include "tests/support/manual.h"
#include "tests/support/paths.h"

namespace gslb::test::config_tests {
namespace {

// A code block may hold what looks like a heading or a link.
std::string prose_of(const std::string& page) {
  const std::string text = read_source(page);
  std::string prose;
  bool in_block = false;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).starts_with("```")) in_block = !in_block;
    if (!in_block) prose.append("\n").append(line);
  }
  return prose;
}

// As GitHub makes them from headings.
std::vector<std::string> anchors_of(const std::string& page) {
  std::vector<std::string> anchors;
  for (const std::string& heading : matches_in(prose_of(page), "\n#+ (.+)")) {
    std::string& anchor = anchors.emplace_back();
    for (const unsigned char letter : to_lower(heading)) {
      if (letter == ' ') anchor += '-';
      if (std::isalnum(letter) || letter == '-' || letter == '_') anchor.push_back(char(letter));
    }
  }
  return anchors;
}

std::vector<std::string> links_of(const std::string& page) {
  return matches_in(prose_of(page), R"(\]\((?!https?:)([^)]+)\))");
}

TEST(Manual, EveryRelativeLinkAndAnchorResolves) {
  for (const std::string& page : manual_pages()) {
    for (const std::string& link : links_of(page)) {
      SCOPED_TRACE(fmt::format("{} links to {}", page, link));
      const std::vector<std::string_view> parts = split(link, '#');
      const std::string target =
          parts[0].empty() ? page : (std::filesystem::path(page).parent_path() / parts[0]).string();
      if (!std::filesystem::exists(source_path(target))) {
        ADD_FAILURE() << "there is no such file";
      } else if (parts.size() > 1) {
        EXPECT_THAT(anchors_of(target), ::testing::Contains(parts[1]));
      }
    }
  }
}

TEST(Manual, TheReadmeAndTheIndexLeadToEveryPage) {
  std::vector<std::string> reached{"README.md"};
  for (const std::string& link : links_of("README.md")) reached.emplace_back(split(link, '#')[0]);
  for (const std::string& link : links_of("docs/README.md")) reached.push_back("docs/" + link);
  EXPECT_THAT(manual_pages(), ::testing::IsSubsetOf(reached));
}

}  // namespace
}  // namespace gslb::test::config_tests
