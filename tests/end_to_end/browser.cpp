#include "tests/end_to_end/browser.h"

#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "tests/support/http_call.h"
#include "tests/support/paths.h"

namespace gslb::test {

bool have_browser() { return have_program("chromium") && have_program("chromedriver"); }

Browser::Browser(Command flags)
    : driver_({"chromedriver", "--port=9515"},
              {.environment = {"HOME=" + home_.path(), "TMPDIR=" + home_.path()}}) {
  if (!driver_.wait_for("started successfully")) throw std::runtime_error(driver_.output());
  flags.insert(flags.end(),
               {"--headless", "--disable-gpu", "--disable-quic", "--disable-background-networking",
                "--no-first-run", "--disable-component-update", "--disable-sync",
                "--user-data-dir=" + home_.path("profile")});
  // Chromium will not start its sandbox as root.
  if (geteuid() == 0) flags.emplace_back("--no-sandbox");
  nlohmann::json request;
  request["capabilities"]["alwaysMatch"]["goog:chromeOptions"] = {
      {"binary", *find_program("chromium")}, {"args", flags}};
  // The tests' certificates are self-signed.
  request["capabilities"]["alwaysMatch"]["acceptInsecureCerts"] = true;
  session_ = "/" + post("", request).at("sessionId").get<std::string>();
}

void Browser::open(const std::string& url) const { post("/url", {{"url", url}}); }

void Browser::resize(int width, int height) const {
  const nlohmann::json screen{
      {"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}};
  post("/goog/cdp/execute", {{"cmd", "Emulation.setDeviceMetricsOverride"}, {"params", screen}});
}

nlohmann::json Browser::evaluate(const std::string& expression) const {
  return post("/execute/sync",
              {{"script", "return " + expression}, {"args", nlohmann::json::array()}});
}

bool Browser::comes_to_show(const std::string& selector, const std::string& text) const {
  return comes_true(
      fmt::format("[...document.querySelectorAll({})].some((e) => e.checkVisibility() && "
                  "e.innerText.includes({}))",
                  nlohmann::json(selector).dump(), nlohmann::json(text).dump()));
}

bool Browser::comes_true(const std::string& expression) const {
  return wait_until([&] { return evaluate(expression) == true; });
}

void Browser::click(const std::string& selector, const std::string& text) const {
  const nlohmann::json found =
      evaluate(fmt::format("[...document.querySelectorAll({})].find((e) => e.textContent == {})",
                           nlohmann::json(selector).dump(), nlohmann::json(text).dump()));
  if (found.is_null()) throw std::runtime_error(fmt::format("no {} says {}", selector, text));
  post("/element/" + found.front().get<std::string>() + "/click", nlohmann::json::object());
}

void Browser::type(const std::string& selector, const std::string& text) const {
  const nlohmann::json found = post("/element", {{"using", "css selector"}, {"value", selector}});
  const std::string element = "/element/" + found.front().get<std::string>();
  post(element + "/clear", nlohmann::json::object());
  post(element + "/value", {{"text", text}});
}

std::string Browser::script_errors() const {
  std::string errors;
  for (const nlohmann::json& entry : post("/se/log", {{"type", "browser"}})) {
    if (entry.at("source") != "network") errors += entry.at("message").get<std::string>() + '\n';
  }
  return errors;
}

nlohmann::json Browser::post(const std::string& path, const nlohmann::json& body) const {
  const HttpOutcome outcome = http({.method = "POST",
                                    .url = "http://127.0.0.1:9515/session" + session_ + path,
                                    .body = body.dump()});
  if (outcome.status != 200) throw std::runtime_error("WebDriver " + path + ": " + outcome.body);
  return nlohmann::json::parse(outcome.body).at("value");
}

}  // namespace gslb::test
