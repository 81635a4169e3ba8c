#pragma once

#include <string>
#include <vector>

#include "base/command_line.h"
#include "tools/ctl/session.h"

// What the commands that give and lift orders have in common.
namespace gslb::ctl {

// Adds --local and --key.
std::vector<OptionSpec> with_write_options(std::vector<OptionSpec> options);
// The same, and REGION, --service and --endpoint.
std::vector<OptionSpec> with_scope_options(std::vector<OptionSpec> options);

// The same for a command that lifts orders, where --id may stand for those three.
std::vector<OptionSpec> lifting_options();

// The region, and the service and endpoint if they were given.
Json read_scope(Session& session);

// These read the flags that they share, and return the exit status.
int give_order(Session& session, const std::string& path, Json order,
               const Session::Printer& print);
int lift_orders(Session& session, const std::string& path, const Session::Printer& print);
// For a call that has no body.
int send_with_write_options(Session& session, ApiCall call, const Session::Printer& print);

// Its warnings, its id, and how to lift it with the command `lift`.
void print_order_notes(const Session& session, const Json& order, std::string_view lift,
                       Screen& screen);

}  // namespace gslb::ctl
