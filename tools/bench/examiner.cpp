#include "tools/bench/examiner.h"

#include <algorithm>
#include <numeric>

namespace gslb::bench {
namespace {

constexpr Duration kExaminationPeriod = 10ms;
constexpr int kUdpQuestions = 18;
constexpr int kTcpQuestions = 2;
constexpr Duration kLostAfter = 10s;
// The server may round a client's place, so one that is this close to a tie proves nothing.
constexpr double kTieKm = 50;

}  // namespace

void Belief::include(const Belief& other) {
  usable |= other.usable;
  unusable |= other.unusable;
  ttls.insert(other.ttls.begin(), other.ttls.end());
}

Examiner::Examiner(const SocketAddress& server, const Scenario& scenario,
                   const std::vector<ClientSubnet>& clients, Belief first)
    : server_(server.to_string()), services_(scenario.services), latest_(std::move(first)) {
  for (const ClientSubnet& client : clients) {
    const auto distance = [&](int id) {
      return geo::distance_km(scenario.regions[id], client.location);
    };
    const auto tied = [&](int near, int far) { return distance(far) - distance(near) < kTieKm; };
    std::vector<int> ranking(scenario.regions.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::sort(ranking, {}, distance);
    if (std::ranges::adjacent_find(ranking, tied) != ranking.end()) continue;
    clients_.push_back({client.prefix, std::move(ranking)});
  }
  thread_ = std::thread([this] { run(); });
}

Examiner::~Examiner() {
  stopping_ = true;
  thread_.join();
}

void Examiner::expect(Belief belief) {
  const std::lock_guard lock(mutex_);
  since_asking_.include(belief);
  latest_ = std::move(belief);
}

const std::string& Examiner::neighbour_of(int region) const {
  const auto found = std::ranges::find(clients_, region,
                                       [](const Client& client) { return client.ranking.front(); });
  if (found == clients_.end()) throw std::runtime_error(fmt::format("nobody is near r{}", region));
  return found->subnet;
}

std::string Examiner::mistake() const {
  const std::lock_guard lock(mutex_);
  return mistake_;
}

void Examiner::run() {
  try {
    while (!stopping_) {
      const Time began = steady_now();
      examine(test::Over::kUdp, kUdpQuestions);
      examine(test::Over::kTcp, kTcpQuestions);
      std::this_thread::sleep_for(began + kExaminationPeriod - steady_now());
    }
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    mistake_ = error.what();
  }
}

void Examiner::examine(test::Over transport, int count) {
  {
    const std::lock_guard lock(mutex_);
    since_asking_ = latest_;
  }
  test::DnsClient connection(server_, transport);
  std::vector<Item> items;  // By message id.
  for (int id = 0; id < count; ++id) {
    const Item item{&clients_[random_.below(clients_.size())],
                    static_cast<int>(random_.below(services_ + 1))};
    items.push_back(item);
    connection.send({.name = service_name(item.service),
                     .subnet = item.client->subnet,
                     .id = static_cast<uint16_t>(id)});
  }
  for (int received = 0; received < count; ++received) {
    const std::optional<test::DnsReply> reply = connection.receive(kLostAfter);
    if (!reply) throw std::runtime_error("a query was lost");
    const Item& item = items.at(reply->id);
    const std::lock_guard lock(mutex_);
    if (!is_right(item, *reply, since_asking_)) {
      throw std::runtime_error(fmt::format("wrong answer for {} from {}: {}",
                                           service_name(item.service), item.client->subnet,
                                           reply->summary()));
    }
    ++right_answers_;
  }
}

bool Examiner::is_right(const Item& item, const test::DnsReply& reply, const Belief& belief) const {
  if (!reply.authoritative) return false;
  if (item.service == services_) return reply.rcode == "NXDOMAIN";
  if (reply.answer.size() != 1 || !belief.ttls.contains(reply.answer[0].ttl)) return false;
  for (const int region : item.client->ranking) {
    if (reply.answer[0].data == endpoint_address(item.service, region))
      return belief.usable[region];
    if (!belief.unusable[region]) return false;
  }
  return false;
}

}  // namespace gslb::bench
