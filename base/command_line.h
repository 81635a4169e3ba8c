#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/flags.h"

namespace CLI {
class App;
}

namespace gslb {

// Adds --version, and parses. Returns an exit status when the program has nothing more to do: it
// has printed its help or version, or a one-line usage error.
std::optional<int> parse_command_line(CLI::App& app, int argc, const char* const* argv);

struct OptionSpec {
  enum class Count { kOptional, kRequired, kRepeatable, kAtLeastOne };

  std::string name;  // "-c,--config", or "REGION" for an argument. Flags knows it by its last part.
  std::string value;  // What it takes, as in "FILE". Empty for a switch.
  std::string help;
  Count count = Count::kOptional;
  std::string heading;  // Under which the help lists it, if not the usual one.
};

struct CommandSpec {
  std::string name;  // "status", or "geo fetch" for one of a group.
  std::string help;
  std::vector<OptionSpec> options;
  std::string footer;
};

struct ChosenCommand {
  size_t index;
  Flags flags;
};

// As parse_command_line(), for a program of subcommands. Its own options go before or after one.
std::variant<ChosenCommand, int> parse_subcommand(const CommandSpec& program,
                                                  std::span<const CommandSpec> commands, int argc,
                                                  const char* const* argv);

}  // namespace gslb
