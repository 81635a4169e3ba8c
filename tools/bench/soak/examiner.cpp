#include "tools/bench/soak/examiner.h"

#include <algorithm>
#include <numeric>
#include <thread>

namespace gslb::bench {
namespace {

constexpr Duration kExaminationPeriod = 10ms;
constexpr int kUdpQuestions = 18;
constexpr int kTcpQuestions = 2;
// Checking a signature costs as much as all else for a dozen questions.
constexpr int kOneSignedIn = 20;
// The server may round a client's place, so one that is this close to a tie proves nothing.
constexpr double kTieKm = 50;

}  // namespace

void Belief::include(const Belief& other) {
  usable |= other.usable;
  unusable |= other.unusable;
  ttls.insert(other.ttls.begin(), other.ttls.end());
  being_replaced |= other.being_replaced;
}

Examiner::Examiner(std::vector<std::string> servers, const ZoneKeys& keys, const Scenario& scenario,
                   const std::vector<ClientSubnet>& clients, Belief first)
    : servers_(std::move(servers)),
      keys_(keys),
      services_(scenario.services),
      clients_(rank_regions(scenario, clients)),
      latest_(std::move(first)) {}

std::vector<Examiner::Client> Examiner::rank_regions(const Scenario& scenario,
                                                     const std::vector<ClientSubnet>& clients) {
  std::vector<Client> ranked;
  for (const ClientSubnet& client : clients) {
    const auto distance = [&](int id) {
      return geo::distance_km(scenario.regions[id], client.location);
    };
    const auto tied = [&](int near, int far) { return distance(far) - distance(near) < kTieKm; };
    std::vector<int> ranking(scenario.regions.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::sort(ranking, {}, distance);
    if (std::ranges::adjacent_find(ranking, tied) != ranking.end()) continue;
    ranked.push_back({client.prefix, std::move(ranking)});
  }
  return ranked;
}

void Examiner::expect(Belief belief) {
  const std::lock_guard lock(mutex_);
  since_asking_.include(belief);
  latest_ = std::move(belief);
}

Belief Examiner::since_asking() const {
  const std::lock_guard lock(mutex_);
  return since_asking_;
}

const std::string& Examiner::neighbour_of(int region) const {
  const auto found = std::ranges::find(clients_, region,
                                       [](const Client& client) { return client.ranking.front(); });
  if (found == clients_.end()) throw std::runtime_error(fmt::format("nobody is near r{}", region));
  return found->subnet;
}

void Examiner::ask_next_server() {
  const Time began = steady_now();
  const std::string& server = servers_[turns_++ % servers_.size()];
  {
    const std::lock_guard lock(mutex_);
    since_asking_ = latest_;
  }
  const std::vector<Item> over_tcp = draw(kTcpQuestions);
  const auto tcp_is_answered = [&] { return examine(server, test::Over::kTcp, over_tcp); };
  if (!examine(server, test::Over::kUdp, draw(kUdpQuestions)) ||
      !(tcp_is_answered() || (since_asking().being_replaced && tcp_is_answered()))) {
    throw std::runtime_error(fmt::format("{} lost a query", server));
  }
  std::this_thread::sleep_for(began + kExaminationPeriod - steady_now());
}

std::vector<Examiner::Item> Examiner::draw(int count) {
  std::vector<Item> items;
  while (std::ssize(items) < count) {
    const int service = static_cast<int>(random_.below(services_ + 1));
    items.push_back({&clients_[random_.below(clients_.size())], service,
                     service < services_ && random_.below(kOneSignedIn) == 0});
  }
  return items;
}

bool Examiner::examine(const std::string& server, test::Over transport,
                       const std::vector<Item>& items) {
  test::DnsClient connection(server, transport);
  std::string pipeline;  // One write, so that a closed connection shows as missing replies.
  for (uint16_t id = 0; const Item& item : items) {
    const test::Question question{.name = service_name(item.service),
                                  .subnet = item.client->subnet,
                                  .dnssec = item.is_signed,
                                  .id = id++};
    if (transport == test::Over::kUdp) connection.send(question);
    if (transport == test::Over::kTcp) pipeline += test::framed_query(question);
  }
  if (!pipeline.empty()) connection.send_bytes(pipeline);

  for (size_t received = 0; received < items.size(); ++received) {
    const std::optional<test::DnsReply> reply = connection.receive(kLostAfter);
    if (!reply) return false;
    const Item& item = items.at(reply->id);
    if (!is_right(item, *reply)) {
      throw std::runtime_error(fmt::format("{} gave a wrong answer for {} from {}: {}", server,
                                           service_name(item.service), item.client->subnet,
                                           reply->summary()));
    }
    ++right_answers_;
  }
  return true;
}

bool Examiner::is_right(const Item& item, const test::DnsReply& reply) const {
  if (!reply.authoritative) return false;
  if (item.service == services_) return reply.rcode == "NXDOMAIN";
  if (reply.answer.size() != (item.is_signed ? 2U : 1U)) return false;
  if (item.is_signed && !keys_.have_signed(reply)) return false;

  const Belief belief = since_asking();
  if (!belief.ttls.contains(reply.answer[0].ttl)) return false;
  for (const int region : item.client->ranking) {
    if (reply.answer[0].data == endpoint_address(item.service, region))
      return belief.usable[region];
    if (!belief.unusable[region]) return false;
  }
  return false;
}

}  // namespace gslb::bench
