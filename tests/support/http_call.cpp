#include "tests/support/http_call.h"

#include "base/text.h"
#include "tests/support/process.h"

namespace gslb::test {

std::string HttpOutcome::header(const std::string& name) const {
  for (const std::string_view line : headers) {
    if (equal_ignoring_case(line.substr(0, name.size() + 1), name + ":")) {
      return std::string(trim(line.substr(name.size() + 1)));
    }
  }
  return "";
}

HttpOutcome http(const HttpCall& call) {
  Command command{"curl", "--disable", "--silent", "--show-error", "--globoff", "--noproxy", "*"};
  const auto add = [&command](const std::string& flag, const std::string& value) {
    command.insert(command.end(), {flag, value});
  };
  add("--request", call.method);
  add("--url", call.url);
  add("--dump-header", "/dev/stderr");
  add("--header", "Expect:");
  for (const std::string& header : call.headers) add("--header", header);
  if (!call.token.empty()) add("--header", "Authorization: Bearer " + call.token);
  if (!call.body.empty()) add("--json", "@-");
  command.insert(command.end(), call.curl_flags.begin(), call.curl_flags.end());

  const Finished curl = run(command, {.input = call.body});
  if (!curl.err.starts_with("HTTP/")) return {.body = curl.err};
  HttpOutcome outcome{.status = std::stoi(curl.err.substr(curl.err.find(' '))), .body = curl.out};
  for (const std::string_view line : split(curl.err, '\n'))
    outcome.headers.emplace_back(trim(line));
  return outcome;
}

HttpOutcome http_get(const std::string& url) { return http({.url = url}); }

}  // namespace gslb::test
