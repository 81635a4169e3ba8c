#pragma once

#include <string>
#include <vector>

#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

// Other people's DNS servers, for use inside a private network. Each listens on port 53 of its
// `address`, and is ready once constructed.
namespace gslb::test {

// Whether `./run test` has unpacked them; see kNoPeers.
bool have_peers();
inline constexpr const char* kNoPeers = "NSD and Unbound are not under build/peers; use ./run test";

struct ZoneText {
  std::string origin;
  std::string text;
};

// A root zone whose one server is at `address`, followed by `records` such as delegations.
ZoneText root_zone(const std::string& address, const std::string& records);

class Nsd {
 public:
  Nsd(const std::string& address, const std::vector<ZoneText>& zones);

  // Gives one of its zones a new text, which it is serving on return.
  void replace(const ZoneText& zone);

 private:
  std::string address_;
  int edition_ = 0;
  TempFolder folder_;
  Process process_;
};

// A recursive resolver that passes its clients' ECS on. Ask it with `recurse` set.
class Unbound {
 public:
  // `root` is the address of the only root server. `settings` are more lines for the `server:`
  // clause, such as a `trust-anchor`.
  Unbound(const std::string& address, const std::string& root, const std::string& settings = "");

  [[nodiscard]] std::string log() const { return process_.output(); }

 private:
  TempFolder folder_;
  Process process_;
};

}  // namespace gslb::test
