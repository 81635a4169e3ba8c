#include "tests/support/gslbd.h"

#include <gtest/gtest.h>

#include <csignal>
#include <stdexcept>

#include "tests/support/paths.h"

namespace gslb::test {
namespace {

Command daemon_command(const std::string& program, const std::string& config_path,
                       const Command& flags) {
  Command command{program.empty() ? program_path("gslbd") : program, "-c", config_path};
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

bool has_sanitizer_report(const std::string& log) {
  return log.find("Sanitizer") != log.npos || log.find("runtime error:") != log.npos;
}

}  // namespace

Gslbd::Gslbd(const TempFolder& folder, std::string_view config, const Command& flags,
             const ProcessOptions& options, const std::string& program)
    : config_path_(folder.write("gslbd.yaml", config)),
      process_(daemon_command(program, config_path_, flags), options) {
  if (!wait_for_log("serving")) throw std::runtime_error("gslbd did not start:\n" + log());
}

Gslbd::~Gslbd() {
  if (!ended_) stop();
  if (::testing::Test::HasFailure() || std::uncaught_exceptions() > 0) {
    fmt::print("gslbd's log:\n{}", log());
  }
}

void Gslbd::stop() { end_with(SIGTERM, 0); }

void Gslbd::crash() { end_with(SIGKILL, 128 + SIGKILL); }

void Gslbd::end_with(int signal, int expected_status) {
  ended_ = true;
  process_.signal(signal);
  EXPECT_TRUE(wait_until([this] { return !process_.running(); })) << "gslbd did not end";
  EXPECT_EQ(process_.status().value_or(-1), expected_status);
  EXPECT_FALSE(has_sanitizer_report(log()));
}

}  // namespace gslb::test
