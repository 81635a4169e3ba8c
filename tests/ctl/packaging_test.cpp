// The man pages, the completion and the packaged configuration, against the real programs.

#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/support/manual.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"

namespace gslb::test::ctl_tests {
namespace {

// What bash offers for the last word.
std::vector<std::string> completions(const Command& words) {
  constexpr const char* kScript = R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _gslbd "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\n' "${COMPREPLY[@]}")";
  Command command{"bash", "-c", kScript, source_path("packaging/bash/completion.bash")};
  command.insert(command.end(), words.begin(), words.end());
  return matches_in(must_run(command, {.folder = source_path("")}), "(.+)\n");
}

TEST(Completion, OffersExactlyTheCommandsAndFlagsOfTheHelp) {
  for (const char* program : {"gslbd", "gslbctl", "gslb-ttl"}) {
    for (const auto& [path, flags, commands] : usage_of(program)) {
      Command words{program_path(program)};
      words.insert(words.end(), path.begin(), path.end());
      SCOPED_TRACE(join(words, " "));
      words.emplace_back("--");
      EXPECT_THAT(completions(words), ::testing::UnorderedElementsAreArray(flags));
      words.back().clear();
      if (!commands.empty()) {
        EXPECT_EQ(completions(words), commands);
      }
    }
  }
}

TEST(Completion, OffersTheKindsOfObject) {
  EXPECT_EQ(completions({program_path("gslbctl"), "get", "p"}), Command{"pools"});
  EXPECT_EQ(completions({program_path("gslbctl"), "delete", "s"}), Command{"service"});
  EXPECT_EQ(completions({program_path("gslbctl"), "get", "pools", "p"}), Command{});
}

TEST(Completion, OffersFilesOnlyWhereOneIsWanted) {
  const std::pair<Command, Command> cases[] = {
      {{"-c", "READ"}, {"README.md"}},     {{"--config", "=", "READ"}, {"README.md"}},
      {{"diff", "READ"}, {"README.md"}},   {{"-c", "gslbd.yaml", "--json", "dr"}, {"drain"}},
      {{"drain", "--reason", "READ"}, {}}, {{"drain", "READ"}, {}},
      {{"import", "r"}, {"route53"}},      {{"import", "route53", "READ"}, {"README.md"}},
  };
  for (auto [words, offered] : cases) {
    words.insert(words.begin(), program_path("gslbctl"));
    EXPECT_EQ(completions(words), offered) << join(words, " ");
  }
}

// From the heading to the next one.
std::string man_section(const std::string& page, const std::string& heading) {
  const size_t start = page.find(heading);
  return start == std::string::npos ? "" : page.substr(start, page.find("\n.S", start) - start);
}

TEST(ManPages, DescribeEachFlagUnderItsCommand) {
  for (const std::string outline : {"gslbd.8", "gslbctl.1", "gslb-ttl.1"}) {
    const std::string program = outline.substr(0, outline.find('.'));
    std::string page = must_run({source_path("packaging/man/make_page.sh"), program_path(program),
                                 source_path("packaging/man/" + outline)});
    std::erase(page, '\\');
    for (const auto& [path, flags, commands] : usage_of(program)) {
      if (!path.empty() && !commands.empty()) continue;
      const std::string heading = fmt::format(".SS {} {} ", program, join(path, " "));
      const std::string text = man_section(page, ".SH OPTIONS") + man_section(page, heading);
      EXPECT_TRUE(path.empty() || page.find(heading) != std::string::npos) << heading;
      EXPECT_THAT(matches_in(text, R"(\.TP\n\.B &(?:-., )?(--[a-z-]+))"),
                  ::testing::UnorderedElementsAreArray(flags))
          << heading;
    }
  }
}

TEST(PackagedConfiguration, IsValidWithoutAWarning) {
  const Finished finished =
      run({program_path("gslbd"), "-c", source_path("packaging/gslbd.yaml"), "--check"});
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.err, "");
}

}  // namespace
}  // namespace gslb::test::ctl_tests
