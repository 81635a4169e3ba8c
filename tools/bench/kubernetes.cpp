// A large cluster, on a real API server: listing it, watching it while idle, and following changes.

#include <thread>

#include "tests/support/dns_client.h"
#include "tests/support/kube_api_server.h"
#include "tests/support/must.h"
#include "tools/bench/parts.h"
#include "tools/bench/report.h"
#include "tools/mock_region/mock_region.h"

namespace gslb::bench {
namespace {

constexpr std::string_view kLabelledService =
    R"({{"apiVersion":"v1","kind":"Service","metadata":{{"name":"o{0}","labels":{{"gslbd/steer":"true"}},)"
    R"("annotations":{{"gslbd/hostname":"{1}"}}}},"spec":{{"type":"LoadBalancer",)"
    R"("allocateLoadBalancerNodePorts":false,"selector":{{"app":"o{0}"}},"ports":[{{"port":443}}]}}}})";
constexpr std::string_view kLabelledIngress =
    R"({{"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{{"name":"o{0}",)"
    R"("labels":{{"gslbd/steer":"true"}}}},"spec":{{"rules":[{{"host":"{1}","http":{{"paths":[{{"path":"/",)"
    R"("pathType":"Prefix","backend":{{"service":{{"name":"o{0}","port":{{"number":80}}}}}}}}]}}}}]}}}})";

// The even objects are Services, and the odd ones Ingresses. Each has an address of its own.
struct LabelledObject {
  [[nodiscard]] std::string host() const { return fmt::format("o{}.{}", number, kZone); }
  [[nodiscard]] std::string address() const {
    return fmt::format("127.1.{}.{}", number / 250, number % 250 + 1);
  }
  [[nodiscard]] std::string collection() const {
    return number % 2 == 0 ? "/api/v1/namespaces/default/services"
                           : "/apis/networking.k8s.io/v1/namespaces/default/ingresses";
  }
  [[nodiscard]] std::string path() const { return fmt::format("{}/o{}", collection(), number); }
  [[nodiscard]] std::string manifest() const {
    return fmt::format(fmt::runtime(number % 2 == 0 ? kLabelledService : kLabelledIngress), number,
                       host());
  }
  [[nodiscard]] std::string status() const {
    return R"({"status":{"loadBalancer":{"ingress":[{"ip":")" + address() + R"("}]}}})";
  }

  int number;
};

// By one curl, over one connection.
void populate(const test::KubeApiServer& cluster, int count) {
  std::string script;
  const auto add = [&](const char* method, const std::string& path, const char* type,
                       const std::string& body) {
    script += fmt::format(
        "{}request {}\nurl {}{}\ncacert {}\nnoproxy *\noauth2-bearer {}\nheader Content-Type:{}\n"
        "data {}\noutput /dev/null\nfail\n",
        script.empty() ? "" : "next\n", method, cluster.url(), path, cluster.certificate().file,
        test::KubeApiServer::kAdminToken, type, body);
  };
  for (int number = 0; number < count; ++number) {
    const LabelledObject object{number};
    add("POST", object.collection(), "application/json", object.manifest());
    add("PATCH", object.path() + "/status", "application/merge-patch+json", object.status());
  }
  const test::Finished curl =
      test::run({"curl", "--disable", "--silent", "--show-error", "--fail-early", "--config", "-"},
                {.input = script}, 30min);
  if (curl.status != 0) throw std::runtime_error("cannot make the objects: " + curl.err);
}

Recipe watching(const test::KubeApiServer& cluster, const std::string& keys) {
  return gslbd_recipe(fmt::format(
      "kubernetes:\n  clusters: {{east: {{kubeconfig: {}, region: r0, names: '*.{}'}}}}\n"
      "  templates: {{default: {{{}}}}}",
      cluster.kubeconfig(), kZone, keys));
}

void await_answer(const Server& server, const LabelledObject& object, const std::string& want) {
  test::DnsClient client(server.address().to_string());
  const Time deadline = steady_now() + test::kPatience;
  while (client.ask({.name = object.host()}).summary() != want) {
    if (steady_now() > deadline) throw std::runtime_error(object.host() + " never became " + want);
    std::this_thread::sleep_for(1ms);
  }
}

// Each is timed from before the call to the API server.
Row time_events(const test::KubeApiServer& cluster, const Server& server, int first, int count) {
  std::vector<double> additions;
  std::vector<double> removals;
  for (int number = first; number < first + count; ++number) {
    const LabelledObject object{number};
    cluster.call("POST", object.collection(), object.manifest());
    Time began = steady_now();
    cluster.call("PATCH", object.path() + "/status", object.status());
    await_answer(server, object, object.address());
    additions.push_back(1000 * to_seconds(steady_now() - began));
    began = steady_now();
    cluster.call("DELETE", object.path());
    await_answer(server, object, "NXDOMAIN");
    removals.push_back(1000 * to_seconds(steady_now() - began));
  }
  return {fixed(median(additions)), fixed(percentile(additions, 1)), fixed(median(removals)),
          fixed(percentile(removals, 1))};
}

}  // namespace

void measure_kubernetes(const Bench& bench) {
  if (!test::have_kubernetes()) throw std::runtime_error(test::kNoKubernetes);
  const int count = bench.effort.many_services / 2;
  const test::KubeApiServer cluster;
  populate(cluster, count);
  const auto balancers =
      test::must(MockRegion::start(test::must(SocketAddress::parse("0.0.0.0:8080"))));

  Bench small = bench;
  small.scenario.services = 1;
  Servers servers;
  std::vector<Row> rows{{"gslbd", "Seconds to answer", "CPU seconds", "Resident MB", "Idle CPU"}};
  const auto start = [&](const std::string& name, const Recipe& recipe, bool watches) {
    const Time began = steady_now();
    const Server& server = add_server(servers, small, name, recipe);
    for (const LabelledObject last : {LabelledObject{count - 2}, LabelledObject{count - 1}}) {
      if (watches) await_answer(server, last, last.address());
    }
    rows.push_back(
        {name, fixed(to_seconds(steady_now() - began), 2), fixed(server.cpu_seconds(), 2)});
  };
  start("Without a cluster", gslbd_recipe(), false);
  start("Watching", watching(cluster, ""), true);
  start("Watching, and probing each every 10 s",
        watching(cluster, "probe: {port: 8080, interval: 10s}"), true);

  // After the lists are stored, and for long enough that every watch is renewed.
  std::this_thread::sleep_for(bench.effort.idle);
  const Duration idle = 5 * bench.effort.idle;
  std::vector<double> before;
  for (const Server& server : servers) before.push_back(server.cpu_seconds());
  std::this_thread::sleep_for(idle);
  size_t index = 0;
  for (const Server& server : servers) {
    const double share = (server.cpu_seconds() - before[index]) / to_seconds(idle);
    rows[++index].push_back(fixed(server.resident_megabytes()));
    rows[index].push_back(fixed(100 * share, 2) + "%");
  }
  print_table(fmt::format("{} objects in a cluster", count), rows);

  servers.erase(servers.begin(), std::prev(servers.end()));
  print_table("Milliseconds from an event to the answer",
              {{"Added, median", "Longest", "Deleted, median", "Longest"},
               time_events(cluster, servers.back(), count, bench.effort.reloads)});
}

}  // namespace gslb::bench
