#include "tools/ctl/orders.h"

#include <algorithm>

#include "base/text.h"

namespace gslb::ctl {
namespace {

Result<std::string> parse_key(std::string_view text) {
  constexpr size_t kLongest = 255;
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || text.size() > kLongest || !std::ranges::all_of(text, is_visible)) {
    return failure("it must be 1 to {} ASCII characters without spaces", kLongest);
  }
  return std::string(text);
}

Result<std::string> parse_id(std::string_view text) {
  if (!text.empty() && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos) {
    return std::string(text);
  }
  return failure("\"{}\" is not an id as gslbctl status shows them", text);
}

int send_write(Session& session, ApiCall call, const Session::Printer& print) {
  call.key = session.flags.parse("--key", parse_key);
  if (session.flags.error()) return session.bad_usage();
  return session.report(session.call(std::move(call)), print);
}

}  // namespace

std::vector<OptionSpec> with_write_options(std::vector<OptionSpec> options) {
  options.push_back({"--local", "", "In a fleet: on this nameserver alone, without etcd"});
  options.push_back({"--key", "TEXT", "Commands with one key take effect once, at any node"});
  return options;
}

std::vector<OptionSpec> with_scope_options(std::vector<OptionSpec> options) {
  options.insert(options.begin(), {{"REGION", "REGION", "As named in the configuration",
                                    OptionSpec::Count::kRequired},
                                   {"--service", "NAME", "Only this service"},
                                   {"--endpoint", "NAME", "Only this endpoint of the service"}});
  return with_write_options(std::move(options));
}

std::vector<OptionSpec> lifting_options() {
  std::vector<OptionSpec> options =
      with_scope_options({{"--id", "ID", "Only this one, in place of a region"}});
  options.front().count = OptionSpec::Count::kOptional;
  return options;
}

Json read_scope(Session& session) {
  if (session.flags.has("--endpoint") && !session.flags.has("--service")) {
    session.flags.refuse("--endpoint", "it needs --service");
  }
  Json scope;
  for (const auto& [flag, key] : {std::pair{"REGION", "region"}, std::pair{"--service", "service"},
                                  std::pair{"--endpoint", "endpoint"}}) {
    if (!session.flags.has(flag)) continue;
    // An unset variable in a script must not widen an order to the whole region.
    if (trim(session.flag(flag)).empty()) session.flags.refuse(flag, "it is empty");
    scope[key] = trim(session.flag(flag));
  }
  return scope;
}

int give_order(Session& session, const std::string& path, Json order,
               const Session::Printer& print) {
  if (session.flags.has("--reason")) order["reason"] = session.flag("--reason");
  if (session.flags.has("--local")) order["local"] = true;
  ApiCall call{.method = "POST", .path = path};
  call.body = std::move(order);
  return send_write(session, std::move(call), print);
}

int lift_orders(Session& session, const std::string& path, const Session::Printer& print) {
  ApiCall call{.method = "DELETE", .path = path};
  const Json scope = read_scope(session);
  if (const auto id = session.flags.parse("--id", parse_id)) call.path += "/" + *id;
  if (session.flags.has("--id") && !scope.empty()) {
    session.flags.refuse("--id", "it cannot stand beside a region, a service or an endpoint");
  } else if (!session.flags.has("--id") && !session.flags.has("REGION")) {
    session.flags.refuse("REGION", "it is required, unless --id is given");
  }
  for (const auto& field : scope.items()) call.query.emplace_back(field.key(), field.value());
  return send_with_write_options(session, std::move(call), print);
}

int send_with_write_options(Session& session, ApiCall call, const Session::Printer& print) {
  if (session.flags.has("--local")) call.query.emplace_back("local", "true");
  return send_write(session, std::move(call), print);
}

// By its id, since another order of the same scope may be a window that someone has booked.
void print_order_notes(const Session& session, const Json& order, std::string_view lift,
                       Screen& screen) {
  std::string line = fmt::format("gslbctl {} --id {}", lift, text_at(order, "id"));
  for (const char* flag : {"--config", "--server", "--token-file", "--ca-file"}) {
    if (session.flags.has(flag))
      line += fmt::format(" {} {}", flag, shell_word(session.flag(flag)));
  }
  if (order.value("local", false)) {
    line += " --local";
    screen.line("It holds on this nameserver alone; any others go on as before.", Tone::kWarning);
  }
  for (const std::string& warning : texts_at(order, "warnings")) {
    screen.line(fmt::format("Warning: {}.", warning), Tone::kWarning);
  }
  screen.line("To lift it: " + line, Tone::kFaint);
}

}  // namespace gslb::ctl
