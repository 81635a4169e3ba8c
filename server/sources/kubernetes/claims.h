#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/sources/kubernetes/object.h"
#include "server/sources/kubernetes/settings.h"
#include "server/sources/kubernetes/view.h"

namespace gslb::kubernetes {

// An object's wish to have a name lead to its load balancer.
struct Claim {
  std::string name;
  std::string object;  // As label_of() gives it.
  std::string in_namespace;
  std::string template_name;  // Empty if it names none.
  std::optional<uint32_t> weight;
  std::vector<std::string> addresses;  // Sorted.
  std::string alias;                   // In place of those.
  std::array<bool, 2> families{true, false};

  bool operator==(const Claim&) const = default;
};

struct Claims {
  std::vector<Claim> all;  // The oldest object's first.
  std::vector<Problem> problems;
  // Each object and name that waits for a controller to give it an address. An empty name stands
  // for all of the object's.
  std::set<std::pair<std::string, std::string>> unaddressed;
};

// What one cluster's objects ask for, whether or not they may have it.
Claims read_claims(const Lists& lists, const Settings& settings);

Status check_annotations(const Annotations& annotations, const Settings& settings);
// It passes a claim that names none.
Status check_template(const Claim& claim, const Settings& settings);

// Whether `wildcard` is one, and answers for `name`.
bool wildcard_covers(std::string_view wildcard, std::string_view name);

}  // namespace gslb::kubernetes
