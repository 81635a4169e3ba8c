#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/sources/kubernetes/claims.h"
#include "server/sources/kubernetes/update.h"

namespace gslb::kubernetes {

// A name that the cluster claimed until a new list came, or until its load balancer's address was
// taken away. No deletion was seen.
struct Missing {
  std::vector<Claim> claims;
  Time since;
  bool is_retained = false;  // Or else the verdict waits for the cluster's other lists.
};

// How the cluster's endpoint for a name stands.
enum class Evidence : uint8_t { kNotServed, kNoProbe, kFailing, kPassing };

// All that is known of one cluster. It is pure, and a copy is cheap.
class Inventory {
 public:
  using MissingByName = std::map<std::string, Missing>;
  using Witness = std::function<Evidence(const std::string& name)>;

  // The longest that a verdict waits for other lists.
  static constexpr Duration kVerdictPatience = 30s;

  Inventory() = default;
  // As it was stored.
  Inventory(std::string server, Lists lists, MissingByName missing)
      : server_(std::move(server)),
        lists_(std::move(lists)),
        missing_(std::move(missing)),
        is_known_(true) {}

  // Forgets the kinds that are no longer watched, and has the rest read under new settings.
  void reconfigure(const Connection& connection);
  void take(const Update& update, const Settings& settings, Time now);
  // Lets go of every retained endpoint.
  void release();
  // Call after those: brings the claims up to date, and decides which of the missing stay. Returns
  // whether anything that is served or stored has changed since the last call.
  bool settle(const Settings& settings, const Witness& witness, Time now);

  [[nodiscard]] const std::string& server() const { return server_; }
  [[nodiscard]] const Lists& lists() const { return lists_; }
  [[nodiscard]] const Claims& claims() const { return *claims_; }
  [[nodiscard]] const MissingByName& missing() const { return *missing_; }
  [[nodiscard]] KindView view_of(Kind kind) const {
    return {kind, links_[kind], lists_[kind]->size(), events_[kind]};
  }
  // Whether any list has ever come, to this process or an earlier one.
  [[nodiscard]] bool is_known() const { return is_known_; }

 private:
  void replace(Kind kind, Objects objects, const Settings& settings, Time now);
  void put(Kind kind, const std::shared_ptr<const Object>& object, const Settings& settings);
  void remove(Kind kind, const std::string& id);
  void refresh_claims(const Settings& settings, Time now, bool is_after_list = false);
  void judge(const Witness& witness, Time now);
  void forget_missing(const std::function<bool(const std::string&, const Missing&)>& is_over);

  std::string server_;  // As in its Connection.
  Lists lists_;
  CopyOnWrite<MissingByName> missing_;
  CopyOnWrite<Claims> claims_;
  ByKind<Link> links_;
  ByKind<uint64_t> events_;
  bool is_known_ = false;
  bool are_claims_outdated_ = true;
  bool has_changed_ = false;
};

}  // namespace gslb::kubernetes
