#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace gslb::test {

bool have_browser();
inline constexpr const char* kNoBrowser = "chromium and chromedriver are not in PATH";

// Headless Chromium, driven by WebDriver, for use inside a private network.
class Browser {
 public:
  explicit Browser(Command flags = {});

  void open(const std::string& url) const;
  void resize(int width, int height) const;
  // The value of a JavaScript expression.
  [[nodiscard]] nlohmann::json evaluate(const std::string& expression) const;
  // Waits until the element that `selector` finds is visible and holds `text`.
  [[nodiscard]] bool comes_to_show(const std::string& selector, const std::string& text) const;
  // Waits until a JavaScript expression is true.
  [[nodiscard]] bool comes_true(const std::string& expression) const;
  // Replaces a field's content.
  void type(const std::string& selector, const std::string& text) const;
  // The same, and then Enter.
  void submit(const std::string& selector, const std::string& text) const {
    type(selector, text + "\n");
  }
  // Presses the first button or option with this text among those that `selector` finds.
  void click(const std::string& selector, const std::string& text) const;
  // Scripts' errors and breaches of the page's security policy, since the last call.
  [[nodiscard]] std::string script_errors() const;

 private:
  nlohmann::json post(const std::string& path, const nlohmann::json& body) const;

  TempFolder home_;
  Process driver_;
  std::string session_;
};

}  // namespace gslb::test
