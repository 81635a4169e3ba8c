#include "base/command_line.h"

#include <fmt/format.h>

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

void declare_options(CLI::App& command, std::span<const OptionSpec> options, const char* group) {
  using Count = OptionSpec::Count;
  for (const auto& [name, value, help, count, heading] : options) {
    CLI::Option* option = value.empty() ? command.add_flag(name) : command.add_option(name);
    option->description(help)->type_name(name.starts_with('-') ? value : "");
    option->group(heading.empty() ? group : heading);
    option->required(count == Count::kRequired || count == Count::kAtLeastOne);
    if (count >= Count::kRepeatable) option->take_all();
    if (count == Count::kAtLeastOne && !name.starts_with('-')) {
      option->expected(-1)->allow_extra_args();
    }
  }
}

CLI::App& declare_command(CLI::App& app, const CommandSpec& spec) {
  const size_t space = spec.name.find(' ');
  if (space == std::string::npos) return *app.add_subcommand(spec.name, spec.help);

  const std::string group_name = spec.name.substr(0, space);
  const std::string member = spec.name.substr(space + 1);
  const auto known =
      app.get_subcommands([&](CLI::App* other) { return other->get_name() == group_name; });
  CLI::App* group = known.empty() ? app.add_subcommand(group_name) : known.front();
  group->description((known.empty() ? "" : group->get_description() + "\n") + member + ": " +
                     spec.help);
  return *group->require_subcommand(1)->fallthrough()->add_subcommand(member, spec.help);
}

void collect_flags(const CLI::App& command, Flags& flags) {
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() > 0) flags.set(option->get_name(), option->results());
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

std::variant<ChosenCommand, int> parse_subcommand(const CommandSpec& program,
                                                  std::span<const CommandSpec> commands, int argc,
                                                  const char* const* argv) {
  CLI::App app(program.help, program.name);
  app.footer(program.footer);
  app.require_subcommand(0, 1);  // Requiring one would hide which word was mistyped.
  declare_options(app, program.options, "Options");
  std::vector<const CLI::App*> declared;
  for (const CommandSpec& spec : commands) {
    CLI::App& command = declare_command(app, spec);
    declare_options(command, spec.options, "Options");
    declare_options(command, program.options, "For every command");
    declared.push_back(&command);
  }
  if (const auto status = parse_command_line(app, argc, argv)) return *status;

  for (size_t index = 0; index < declared.size(); ++index) {
    if (!declared[index]->parsed()) continue;
    ChosenCommand chosen{index};
    collect_flags(app, chosen.flags);
    collect_flags(*declared[index], chosen.flags);
    return chosen;
  }
  fmt::print(stderr, "{}", app.help());
  return kExitUsage;
}

}  // namespace gslb
