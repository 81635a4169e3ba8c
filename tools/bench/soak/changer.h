#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "base/time.h"
#include "tests/support/dns_message.h"
#include "tools/bench/soak/repeater.h"
#include "tools/bench/soak/zone_keys.h"

namespace gslb::bench {

// Something that can be changed without end, and whose every edition shows in one answer.
struct Changeable {
  std::string title;
  test::Question question;
  std::function<std::string(int edition)> answer;
  std::function<void(int edition)> publish;
  Duration period;  // An edition lasts at least this long, so that a step back would be seen.
};

// Publishes one edition after another, from a thread of its own. Each server must give the last
// edition or the next, signed, and then stay with the next.
class Changer {
 public:
  // Returns once the servers have edition 0.
  Changer(Changeable subject, std::vector<std::string> servers, const ZoneKeys& keys);

  // Throws if an answer has been wrong or lost, or an edition was never served.
  void check() { changing_.check(); }

  [[nodiscard]] const std::string& title() const { return subject_.title; }
  [[nodiscard]] int changes() const { return edition_; }

 private:
  int publish_first() const;
  void publish_next();
  // Whether the server has that edition. Throws unless it has one from `oldest` to that.
  [[nodiscard]] bool serves(const std::string& server, int edition, int oldest) const;

  const Changeable subject_;
  const std::vector<std::string> servers_;
  const ZoneKeys& keys_;
  std::atomic<int> edition_ = publish_first();
  Repeater changing_{[this] { publish_next(); }};
};

}  // namespace gslb::bench
