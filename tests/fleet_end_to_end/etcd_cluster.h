#pragma once

#include <deque>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace gslb::test {

bool have_etcd();
inline constexpr const char* kNoEtcd = "etcd is not under build/peers; use ./run test";

// Real etcd members, for use inside a private network.
class EtcdCluster {
 public:
  // `origin` is where clients find it, as in "http://127.0.0.1". `flags` go to every member, and
  // `curl_flags` to every call(). It is serving once constructed.
  EtcdCluster(std::string origin, size_t members, Command flags = {}, Command curl_flags = {});

  [[nodiscard]] std::string url(size_t member) const;
  // Waits until there is one.
  [[nodiscard]] size_t leader() const;
  // Of the gateway, as in call("/v3/lease/leases"). Null if the member does not answer.
  [[nodiscard]] nlohmann::json call(const std::string& path, const nlohmann::json& body = {},
                                    size_t member = 0) const;

  void kill(size_t member) { members_[member].reset(); }
  // Its connections stay open, and nothing comes of them.
  void freeze(size_t member);
  void kill_all();
  void lose_data();
  // Starts the members that are not running, and waits until they serve.
  void start();

 private:
  [[nodiscard]] Command command_for(size_t member) const;

  std::string origin_;
  Command flags_;
  Command curl_flags_;
  std::optional<TempFolder> folder_;
  std::deque<std::optional<Process>> members_;
};

}  // namespace gslb::test
