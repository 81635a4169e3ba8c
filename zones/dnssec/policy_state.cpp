#include "zones/dnssec/policy_state.h"

#include <algorithm>

#include "base/text.h"

namespace gslb::zones {
namespace {

// Failure is sticky: read the fields, then check status().
class StateFields {
 public:
  explicit StateFields(const KeyFields& fields) : fields_(fields) {}

  [[nodiscard]] bool has(std::string_view name) const { return fields_.contains(to_lower(name)); }

  // A role that is not written shows in the states that are.
  [[nodiscard]] bool has_role(std::string_view role, std::string_view its_state) const {
    return has(role) ? value(role) == "yes" : has(its_state);
  }

  // Whether the records are in the zone, rather than gone or only lingering in caches.
  bool is_present(std::string_view name) {
    const std::string state = value(name);
    if (state == "rumoured" || state == "omnipresent") return true;
    if (state != "hidden" && state != "unretentive" && status_) {
      status_ = failure(
          "the key's use cannot be told without a line \"{}:\" that says hidden, rumoured, "
          "omnipresent or unretentive; copy the file from BIND again",
          name);
    }
    return false;
  }

  [[nodiscard]] const Status& status() const { return status_; }

 private:
  [[nodiscard]] std::string value(std::string_view name) const {
    const auto found = fields_.find(to_lower(name));
    return found == fields_.end() ? "" : to_lower(found->second);
  }

  const KeyFields& fields_;
  Status status_;
};

}  // namespace

Result<std::optional<PolicyState>> PolicyState::parse(const KeyFields& fields) {
  StateFields states(fields);
  const bool has_states =
      std::ranges::any_of(fields, [](const auto& field) { return field.first.ends_with("state"); });
  // BIND writes the states last, after the times at which they changed.
  const bool has_begun = states.has("Algorithm") && !states.has("DNSKEYChange");
  if (!has_states && has_begun) return std::optional<PolicyState>();

  PolicyState state{.is_published = states.is_present("DNSKEYState")};
  const bool is_for_keys = states.has_role("KSK", "DSState");
  state.is_for_data = states.has_role("ZSK", "ZRRSIGState") || !is_for_keys;
  state.signs_data = state.is_for_data && states.is_present("ZRRSIGState");
  state.has_cds = is_for_keys && states.is_present("DSState");
  state.is_leaving = states.has("GoalState") && !states.is_present("GoalState");
  if (!states.status()) return states.status().error();
  return std::optional(state);
}

}  // namespace gslb::zones
