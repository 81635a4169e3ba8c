#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

// Objects as an API server has them. An `id` is "namespace/name", or a name in "default". `targets`
// are a load balancer's addresses and host names, and like other lists are separated by spaces.
namespace gslb::test::kubernetes_tests {

using Json = nlohmann::json;
using Notes = std::map<std::string, std::string>;  // Annotations, without "gslbd/".

Json service(const std::string& id, const std::string& host, const std::string& targets,
             Notes notes = {});
Json ingress(const std::string& id, const std::string& hosts, const std::string& targets,
             const Notes& notes = {});
// Its listeners are named "l0", "l1" and so on, and "any" stands for one without a host name.
Json gateway(const std::string& id, const std::string& hosts, const std::string& targets);
// `verdict` is the status of its parent's Accepted condition.
Json route(const std::string& id, const std::string& hosts, const Json& parent,
           const std::string& verdict = "True");

// `object` with a merge patch applied.
Json patched(Json object, const std::string& patch);

std::string list_of(const std::vector<Json>& items, const std::string& version = "10",
                    const std::string& next = "");
std::string event_of(const std::string& type, Json object, const std::string& version = "11");

}  // namespace gslb::test::kubernetes_tests
