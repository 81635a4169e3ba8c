#pragma once

#include <optional>

namespace CLI {
class App;
}

namespace gslb {

// Adds --version, and parses. Returns an exit status when the program has nothing more to do: it
// has printed its help or version, or a one-line usage error.
std::optional<int> parse_command_line(CLI::App& app, int argc, const char* const* argv);

}  // namespace gslb
