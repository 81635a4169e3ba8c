#include "tools/bench/soak/changer.h"

#include <algorithm>
#include <thread>

#include "tools/bench/soak/examiner.h"

namespace gslb::bench {
namespace {

constexpr Duration kLookPeriod = 50ms;

}  // namespace

Changer::Changer(Changeable subject, std::vector<std::string> servers, const ZoneKeys& keys)
    : subject_(std::move(subject)), servers_(std::move(servers)), keys_(keys) {}

int Changer::publish_first() const {
  subject_.publish(0);
  for (const std::string& server : servers_) {
    const auto has_it = [&] {
      return test::ask(server, subject_.question).summary() == subject_.answer(0);
    };
    if (!test::wait_until(has_it)) throw std::runtime_error(title() + " never began");
  }
  return 0;
}

void Changer::publish_next() {
  const int next = edition_ + 1;
  const Time began = steady_now();
  const Time due = began + subject_.period;
  std::future<void> publishing = std::async(std::launch::async, subject_.publish, next);
  std::vector<int> served(servers_.size(), next - 1);
  while (steady_now() < due || std::ranges::min(served) < next) {
    for (size_t i = 0; i < servers_.size(); ++i) {
      if (serves(servers_[i], next, served[i])) served[i] = next;
    }
    if (steady_now() > began + test::kPatience) {
      publishing.get();  // Its failure would be the better message.
      throw std::runtime_error(fmt::format("{}: edition {} was never served", title(), next));
    }
    std::this_thread::sleep_for(kLookPeriod);
  }
  publishing.get();
  edition_ = next;
}

bool Changer::serves(const std::string& server, int edition, int oldest) const {
  test::Question question = subject_.question;
  question.dnssec = true;
  test::DnsClient client(server);
  client.send(question);
  const std::optional<test::DnsReply> reply = client.receive(kLostAfter);
  if (!reply) throw std::runtime_error(fmt::format("{}: {} lost a query", title(), server));

  const auto shows = [&](int wanted) {
    return reply->answer.size() == 2 && reply->answer[0].data == subject_.answer(wanted);
  };
  if (!(shows(edition) || shows(oldest)) || !keys_.have_signed(*reply)) {
    throw std::runtime_error(fmt::format("{}: {} answered {} in place of {}", title(), server,
                                         reply->summary(), subject_.answer(edition)));
  }
  return shows(edition);
}

}  // namespace gslb::bench
