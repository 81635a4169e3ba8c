// The BPF programs, held to what a worker would make of the same datagrams.

#include "server/net/flood_filter.h"

#include <gmock/gmock.h>
#include <net/if.h>

#include <set>

#include "base/random.h"
#include "server/query/cookie.h"
#include "tests/net/lone_worker.h"
#include "tests/support/veth_link.h"
#include "zones/generated_zone.h"

#if GSLB_XDP
#include "server/net/xdp/filter.h"
#include "server/net/xdp/socket.h"

namespace gslb::test::net_tests {
namespace {

using namespace std::string_literals;
using net::bpf::Verdict;

constexpr Time kFilterNow(1'800'000'000s);
constexpr uint64_t kAmpleRoom = 1 << 20;

// `more` is one further name.
std::shared_ptr<const query::Catalog> varied_catalog(std::vector<query::CookieSecret> secrets,
                                                     const std::string& more = "more") {
  Diagnostics diagnostics;
  zones::ZoneSetBuilder builder(diagnostics);
  zones::ZoneBuilder& zone = *builder.add_zone(must(zones::Name::parse("example.com")), {});
  const zones::Name elsewhere = must(zones::Name::parse("ns.example.net"));
  zones::add_generated_records(zone, std::vector<zones::Nameserver>{{elsewhere}});
  const auto add = [&zone](const std::string& owner, zones::RecordType type, zones::Bytes data) {
    const zones::Name name = must(zones::Name::parse(owner + ".example.com"));
    zone.add({name, type, 60, data});
  };
  for (const std::string& owner :
       {"app"s, "*.wild"s, "a.b.c"s, "exactly8"s, "a-label-of-more-than-sixteen-bytes"s, more}) {
    add(owner, zones::RecordType::kTxt, zones::to_bytes("\1x"));
  }
  add("child", zones::RecordType::kNs, zones::NameView(elsewhere).wire());
  add("moved", zones::RecordType::kDname, zones::NameView(elsewhere).wire());

  auto catalog = std::make_shared<query::Catalog>(*serve_app()->catalog);
  catalog->zones = builder.finish();
  catalog->cookie_secrets = std::move(secrets);
  return catalog;
}

struct FilterPath {
  const char* name;
  bool is_xdp;
  const char* listen;
  const char* server;
  const char* client;
};

void PrintTo(const FilterPath& path, std::ostream* out) { *out << path.name; }

// One gate with no worker behind it.
class KernelVerdicts : public PrivateNetworkTest, public ::testing::WithParamInterface<FilterPath> {
 protected:
  void SetUp() override {
    PrivateNetworkTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    link_.emplace();
    const auto opened = GetParam().is_xdp ? open_xdp() : open_socket();
    CANNOT_RUN_UNLESS(opened, opened.error().message);
    filter_ = *opened;
    gate_ = filter_->gate_of(xdp_ ? xdp_->fd() : socket_.get());
    link_->on_far_side([this] { client_.emplace(GetParam().server); });
    filter_->follow(catalog_);
    gate_->engage();
    learn_names();
  }

  void learn_names() {
    ASSERT_TRUE(wait_until([this] {
      gate_->maintain();
      uv_run(control_.get(), UV_RUN_NOWAIT);
      return filter_->knows_names();
    }));
  }

  Verdict send(const std::string& message) {
    const auto count = [this] {
      return std::array{gate_->dropped(Verdict::kDropMalformed), gate_->dropped(Verdict::kDropJunk),
                        gate_->dropped(Verdict::kDropUnproven)};
    };
    const auto before = count();
    client_->send_bytes(message);
    bool was_queued = false;
    EXPECT_TRUE(wait_until([&] { return (was_queued = take_one()) || count() != before; }));
    const auto after = count();
    EXPECT_NE(was_queued, after != before);
    return static_cast<Verdict>(std::ranges::mismatch(before, after).in1 - before.begin());
  }

  // With no room for junk.
  Verdict kernel_verdict(const std::string& message, uint64_t room_for_unproven = 0) {
    gate_->allow(0, room_for_unproven, kFilterNow);
    return send(message);
  }

  [[nodiscard]] query::Query parse(const std::string& message) const {
    return {*catalog_, {zones::to_bytes(message), source_, query::Transport::kUdp, kFilterNow}};
  }

  // What the worker's own parts make of it, when there is room only for the best.
  [[nodiscard]] Verdict worker_verdict(const std::string& message) const {
    const query::Query query = parse(message);
    if (!query.deserves_reply) return Verdict::kDropMalformed;
    if (query.is_signed || query.is_errand) return Verdict::kQueue;
    if (query::classify(*catalog_, query) != query::QueryClass::kRealName) {
      return Verdict::kDropJunk;
    }
    return query.has_valid_cookie() ? Verdict::kQueue : Verdict::kDropUnproven;
  }

  static std::string cookie(const query::CookieSecret& secret, const IpAddress& client,
                            Duration age = {}) {
    const query::Cookie made =
        query::make_cookie(secret, zones::to_bytes("8 bytes!"), client, kFilterNow - age);
    return {made.begin(), made.end()};
  }

  [[nodiscard]] std::vector<std::string> sound_messages() const {
    const query::CookieSecret& first = catalog_->cookie_secrets.front();
    const std::vector<std::string> cookies{"",
                                           "8 bytes!",
                                           cookie(first, source_),
                                           cookie(catalog_->cookie_secrets.back(), source_),
                                           cookie({9}, source_),
                                           cookie(first, *IpAddress::parse("127.0.0.9")),
                                           cookie(first, source_) + "longer",
                                           cookie(first, source_, 1h),
                                           cookie(first, source_, 1h + 1s),
                                           cookie(first, source_, -5min),
                                           cookie(first, source_, -5min - 1s)};
    std::vector<std::string> messages{encode_update("example.com", {}, {"www 0 ANY A \\# 0"}),
                                      encode_query({.name = "example.com", .type = "IXFR"}),
                                      encode_query({.name = "."}),
                                      encode_query({.name = "app.example.org"}),
                                      signed_query(),
                                      "runt"};
    for (const char* label :
         {"", "app.", "aPP.", "ap.", "appp.", "x.app.", "wild.", "x.y.wild.", "b.c.", "c.b.",
          "child.", "x.child.", "x.moved.", "EXACTLY8.", "exactly9.",
          "a-label-of-more-than-sixteen-bytes.", "a-label-of-more-than-sixteen-bites."}) {
      for (const std::string& each : cookies) {
        const char* const subnet = messages.size() % 2 == 0 ? "" : "49.36.100.0/24";
        messages.push_back(encode_query({label + "example.com"s, "A", subnet, each}));
      }
    }
    return messages;
  }

  static std::string signed_query() {
    std::string message = encode_query({.name = "example.com", .type = "SOA"});
    ++message[11];
    return message + "\3key\0\0\xfa\0\xff\0\0\0\0\0\0"s;
  }

  Loop control_;
  std::shared_ptr<const query::Catalog> catalog_ = varied_catalog({{1}, {2}, {3}, {4, 5, 6}});
  const IpAddress source_ = *IpAddress::parse(GetParam().client);
  std::shared_ptr<net::FloodFilter> filter_;
  net::Gate* gate_ = nullptr;

 private:
  // As systemd would, it leaves an IPv6 socket open to IPv4.
  Result<std::shared_ptr<net::FloodFilter>> open_socket() {
    sockaddr_storage address{};
    const socklen_t size = must(SocketAddress::parse(GetParam().listen)).to_sockaddr(address);
    socket_ = FileDescriptor(socket(address.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    const int fd = socket_.get();
    must(bind(fd, reinterpret_cast<sockaddr*>(&address), size) == 0, "cannot bind");
    return net::load_socket_filter(control_, {&fd, 1});
  }

  Result<std::shared_ptr<net::FloodFilter>> open_xdp() {
    auto opened = net::XdpSocket::open("near", 0);
    if (!opened) return opened.error();
    xdp_ = *std::move(opened);
    const int fd = xdp_->fd();
    const SocketAddress address = must(SocketAddress::parse(GetParam().listen));
    auto loaded = net::load_xdp_filter(net::XdpProgram::kShedding, {&address, 1}, {&fd, 1});
    if (!loaded) return loaded.error();
    attachment_ = must(net::attach_xdp_filter(*loaded, if_nametoindex("near")));
    return net::FloodFilter::open(control_, std::move(loaded->maps), {&fd, 1});
  }

  bool take_one() {
    if (!xdp_) return recv(socket_.get(), nullptr, 0, MSG_DONTWAIT) >= 0;
    xdp_desc frame{};
    if (xdp_->receive({&frame, 1}).empty()) return false;
    xdp_->recycle(frame.addr);
    return true;
  }

  std::optional<VethLink> link_;
  FileDescriptor socket_;
  std::unique_ptr<net::XdpSocket> xdp_;
  FileDescriptor attachment_;
  std::optional<DnsClient> client_;
};

TEST_P(KernelVerdicts, MatchTheWorkersAndNeverRankADamagedQueryLower) {
  const std::vector<std::string> messages = sound_messages();
  std::set<Verdict> seen;
  for (const std::string& message : messages) {
    SCOPED_TRACE(::testing::PrintToString(message));
    const Verdict wanted = worker_verdict(message);
    seen.insert(wanted);
    ASSERT_EQ(kernel_verdict(message), wanted);
    ASSERT_EQ(kernel_verdict(message, kAmpleRoom),
              wanted == Verdict::kDropUnproven ? Verdict::kQueue : wanted);
    gate_->allow(kAmpleRoom, kAmpleRoom, kFilterNow);
    ASSERT_EQ(send(message), Verdict::kQueue);
  }
  EXPECT_EQ(seen.size(), 4);

  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string message = messages[random.below(messages.size())];
    message[random.below(message.size())] ^= static_cast<char>(1 + random.below(255));
    if (round % 4 == 0) message.resize(1 + random.below(message.size()));
    if (round % 50 == 1) message.resize(480 + random.below(64), '\1');
    SCOPED_TRACE(::testing::PrintToString(message));
    const Verdict wanted = worker_verdict(message);
    const Verdict given = kernel_verdict(message);
    ASSERT_EQ(given == Verdict::kDropMalformed, wanted == Verdict::kDropMalformed);
    if (parse(message).rcode == query::Rcode::kFormErr) continue;
    ASSERT_GE(given, wanted);
    ASSERT_FALSE(wanted == Verdict::kDropUnproven && given == Verdict::kQueue &&
                 message.substr(6, 6) == "\0\0\0\0\0\1"s && parse(message).edns)
        << "a false cookie was believed";
  }
}

TEST_P(KernelVerdicts, FollowNewNamesAndSecretsAtOnce) {
  const auto with_secret = [this](const query::CookieSecret& secret) {
    return encode_query({.name = kApp.name, .cookie = cookie(secret, source_)});
  };
  const std::string added = encode_query({.name = "added.example.com"});
  EXPECT_EQ(kernel_verdict(added, kAmpleRoom), Verdict::kDropJunk);

  filter_->follow(varied_catalog({{7}, {1}}, "added"));
  EXPECT_EQ(kernel_verdict(added, kAmpleRoom), Verdict::kQueue) << "before it has learnt them";
  EXPECT_EQ(kernel_verdict(with_secret({7})), Verdict::kQueue);
  EXPECT_EQ(kernel_verdict(with_secret({1})), Verdict::kQueue);
  EXPECT_EQ(kernel_verdict(with_secret({3})), Verdict::kDropUnproven);

  learn_names();
  EXPECT_EQ(kernel_verdict(added, kAmpleRoom), Verdict::kQueue);
  EXPECT_EQ(kernel_verdict(encode_query({.name = "more.example.com"})), Verdict::kDropJunk);
}

TEST_P(KernelVerdicts, KeepToTheRoomGivenAndLapseWithoutAWorker) {
  const std::string real = encode_query(kApp);
  std::vector expected{Verdict::kQueue, Verdict::kDropUnproven};
  expected.insert(expected.end(), net::Shedder::kSpareErrands, Verdict::kQueue);
  expected.push_back(Verdict::kDropUnproven);
  std::vector<Verdict> verdicts;
  // On a busy machine the room may lapse between two of them.
  EXPECT_TRUE(wait_until([&] {
    verdicts = {kernel_verdict(real, 1), send(real)};
    while (verdicts.size() < expected.size()) verdicts.push_back(send(signed_query()));
    return verdicts == expected;
  })) << ::testing::PrintToString(verdicts);

  EXPECT_TRUE(wait_until([&] { return send(real) == Verdict::kQueue; }));
  EXPECT_EQ(send("runt"), Verdict::kQueue);
  EXPECT_EQ(kernel_verdict(real), Verdict::kDropUnproven) << "the worker is back";
  gate_->disengage();
  EXPECT_EQ(send(real), Verdict::kQueue);
}

INSTANTIATE_TEST_SUITE_P(
    , KernelVerdicts,
    ::testing::Values(FilterPath{"Socket4", false, "0.0.0.0:53", "198.51.100.1", "198.51.100.2"},
                      FilterPath{"Socket6", false, "[::]:53", "2001:db8::1", "2001:db8::2"},
                      FilterPath{"SocketMapped", false, "[::]:53", "198.51.100.1", "198.51.100.2"},
                      FilterPath{"Xdp4", true, "198.51.100.1:53", "198.51.100.1", "198.51.100.2"},
                      FilterPath{"Xdp6", true, "[2001:db8::1]:53", "2001:db8::1", "2001:db8::2"}),
    ::testing::PrintToStringParamName());

}  // namespace
}  // namespace gslb::test::net_tests
#endif
