#include "tests/kubernetes/manifests.h"

#include "base/ip.h"
#include "base/text.h"

namespace gslb::test::kubernetes_tests {
namespace {

constexpr const char* kGatewayApi = "gateway.networking.k8s.io/v1";

std::vector<std::string> words_in(const std::string& text) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

Json labelled(const char* version, const char* kind, const std::string& id, const Notes& notes) {
  const size_t slash = id.find('/');
  Json object{{"apiVersion", version}, {"kind", kind}};
  Json& metadata = object["metadata"];
  metadata["namespace"] = slash == id.npos ? "default" : id.substr(0, slash);
  metadata["name"] = id.substr(slash + 1);
  metadata["labels"]["gslbd/steer"] = "true";
  for (const auto& [key, value] : notes) metadata["annotations"]["gslbd/" + key] = value;
  return object;
}

Json load_balancer(const std::string& targets) {
  Json status{{"loadBalancer", Json::object()}};
  for (const std::string& target : words_in(targets)) {
    status["loadBalancer"]["ingress"].push_back(
        Json{{IpAddress::parse(target) ? "ip" : "hostname", target}});
  }
  return status;
}

}  // namespace

Json service(const std::string& id, const std::string& host, const std::string& targets,
             Notes notes) {
  if (!host.empty()) notes["hostname"] = host;
  Json object = labelled("v1", "Service", id, notes);
  object["spec"] = Json::parse(R"({"type": "LoadBalancer", "ports": [{"port": 443}]})");
  object["status"] = load_balancer(targets);
  return object;
}

Json ingress(const std::string& id, const std::string& hosts, const std::string& targets,
             const Notes& notes) {
  Json object = labelled("networking.k8s.io/v1", "Ingress", id, notes);
  for (const std::string& host : words_in(hosts)) {
    object["spec"]["rules"].push_back(Json{{"host", host}});
  }
  object["status"] = load_balancer(targets);
  return object;
}

Json gateway(const std::string& id, const std::string& hosts, const std::string& targets) {
  Json object = labelled(kGatewayApi, "Gateway", id, {});
  object["metadata"].erase("labels");
  Json& listeners = object["spec"]["listeners"];
  for (const std::string& host : words_in(hosts)) {
    listeners.push_back(
        {{"name", fmt::format("l{}", listeners.size())}, {"protocol", "HTTPS"}, {"port", 443}});
    if (host != "any") listeners.back()["hostname"] = host;
  }
  for (const std::string& target : words_in(targets)) {
    object["status"]["addresses"].push_back(
        {{"type", IpAddress::parse(target) ? "IPAddress" : "Hostname"}, {"value", target}});
  }
  return object;
}

Json route(const std::string& id, const std::string& hosts, const Json& parent,
           const std::string& verdict) {
  Json object = labelled(kGatewayApi, "HTTPRoute", id, {});
  object["spec"]["hostnames"] = words_in(hosts);
  object["spec"]["parentRefs"].push_back(parent);
  Json& judged = object["status"]["parents"][0];
  judged["parentRef"] = parent;
  judged["conditions"][0] = {{"type", "Accepted"}, {"status", verdict}};
  return object;
}

Json patched(Json object, const std::string& patch) {
  object.merge_patch(Json::parse(patch));
  return object;
}

// As of the built-in kinds, whose items do not say what they are.
std::string list_of(const std::vector<Json>& items, const std::string& version,
                    const std::string& next) {
  Json list{{"metadata", {{"resourceVersion", version}, {"continue", next}}}, {"items", items}};
  for (Json& item : list["items"]) item.erase("kind");
  return list.dump();
}

std::string event_of(const std::string& type, Json object, const std::string& version) {
  object["metadata"]["resourceVersion"] = version;
  return Json{{"type", type}, {"object", object}}.dump() + '\n';
}

}  // namespace gslb::test::kubernetes_tests
