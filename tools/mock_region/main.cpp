#include <CLI/CLI.hpp>
#include <csignal>

#include "base/command_line.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/program.h"
#include "tools/mock_region/mock_region.h"

int main(int argc, char** argv) {
  using namespace gslb;

  CLI::App app("Stands in for a region, to try gslbd against.", "gslb-mock-region");
  app.footer(
      "Routes:\n"
      "  GET  /healthz, /   200, 503 or silence\n"
      "  GET  /load         {\"utilization\": 0.5}\n"
      "  POST /control?health=ok|503|hang&utilization=0.9");
  std::string listen;
  app.add_option("--listen", listen, "Address and port, as in 127.0.0.1:8081")->required();
  if (const auto status = parse_command_line(app, argc, argv)) return *status;

  const Result<SocketAddress> address = SocketAddress::parse(listen);
  if (!address) {
    log_error("--listen: {}", address.error().message);
    return kExitUsage;
  }

  Loop loop;
  const SignalWatch terminate(loop, SIGTERM, [&] { loop.stop(); });
  const SignalWatch interrupt(loop, SIGINT, [&] { loop.stop(); });
  const auto region = MockRegion::start(*address);
  if (!region) {
    log_error("{}", region.error().message);
    return kExitFailed;
  }
  log_info("listening on {}", (*region)->address().to_string());
  loop.run();
  return kExitOk;
}
