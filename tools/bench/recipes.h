#pragma once

#include <functional>
#include <string>

#include "base/ip.h"
#include "tests/support/process.h"
#include "tests/support/temp_folder.h"
#include "tools/bench/scenario.h"

// How each server is set up for a scenario, with one thread for UDP.
namespace gslb::bench {

// Writes the server's files into the folder, and gives its command.
using Recipe =
    std::function<test::Command(const Scenario&, const SocketAddress&, const test::TempFolder&)>;

// `settings` are further top-level keys.
Recipe gslbd_recipe(const std::string& settings = "");
Recipe gdnsd_recipe();
Recipe knot_recipe();
Recipe powerdns_recipe();
// `flag` is --echo or --xdp-echo.
Recipe echo_recipe(const std::string& flag = "--echo");

}  // namespace gslb::bench
