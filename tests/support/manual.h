#pragma once

#include <string>
#include <string_view>
#include <vector>

// For tests that hold the manual against the programs.
namespace gslb::test {

// The text of a file of the source tree, as in read_source("docs/commands.md").
std::string read_source(std::string_view relative);

// README.md, docs/zones.md and the rest.
std::vector<std::string> manual_pages();

// The page's code blocks in that language, without their fences.
std::vector<std::string> fenced_blocks(std::string_view page, std::string_view language);

// The first group of each match of a regular expression.
std::vector<std::string> matches_in(const std::string& text, const char* pattern);

// What one --help lists.
struct CommandUsage {
  std::vector<std::string> path;  // Such as {"geo", "fetch"}; empty for the program itself.
  std::vector<std::string> flags;
  std::vector<std::string> commands;
};

// Of one of our programs, and of every command in it.
std::vector<CommandUsage> usage_of(std::string_view program);

}  // namespace gslb::test
