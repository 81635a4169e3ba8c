#include "base/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/program.h"
#include "base/text.h"

namespace gslb {
namespace {

void add_version_flag(CLI::App& command, const std::string& text) {
  command.set_version_flag("--version", text, "Print the version and exit");
  for (CLI::App* subcommand : command.get_subcommands({})) {
    // Option groups are subcommands without a name.
    if (!subcommand->get_name().empty()) add_version_flag(*subcommand, text);
  }
}

}  // namespace

std::optional<int> parse_command_line(CLI::App& app, int argc, const char* const* argv) {
  add_version_flag(app, fmt::format("{} {}", app.get_name(), version()));
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::Success& finished) {
    return app.exit(finished);
  } catch (const CLI::ParseError& error) {
    fmt::print(stderr, "{}: {} (see --help)\n", app.get_name(), escape_controls(error.what()));
    return kExitUsage;
  }
}

}  // namespace gslb
