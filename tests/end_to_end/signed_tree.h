#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "tests/end_to_end/three_regions.h"
#include "tests/support/paths.h"
#include "tests/support/peers.h"

// gslbd signs a zone under a signed parent on NSD. Unbound validates its answers, and so does delv.
namespace gslb::test {

inline constexpr const char* kSignedZone = "gslb.example.com";
inline constexpr const char* kSignedParent = "127.0.0.2";
inline constexpr const char* kValidator = "127.0.0.3";
// It does without client subnets and minimised queries, with which Unbound would not act on a wrong
// type bitmap.
inline constexpr const char* kAggressiveValidator = "127.0.0.5";
inline constexpr const char* kChildren = "127.0.0.4";

// Every TTL is short, so that a rollover takes seconds.
inline constexpr std::string_view kSignedZoneText = R"($TTL 2
@ SOA ns1 hostmaster 1 3600 600 86400 2
@ NS ns1
ns1 A 127.0.0.53
app HTTPS 1 . alpn=h2
www CNAME app
lost CNAME absent
Mail MX 10 WWW
a.b TXT "deep"
*.wild TXT "wild"
old DNAME gslb.example.com.
secure NS ns.secure
ns.secure A 127.0.0.4
insecure NS ns.secure
)";

inline constexpr std::string_view kChildZoneText =
    "$TTL 2\n@ SOA ns.secure.gslb.example.com. hostmaster 1 3600 600 86400 2\n"
    "@ NS ns.secure.gslb.example.com.\nns A 127.0.0.4\n";

inline constexpr std::string_view kMoreServices = R"(
  "*.geo.gslb.example.com": {ttl: 2s, endpoints: [{region: eu-west-1, addresses: [127.9.0.1]}]}
  alias.gslb.example.com: {ttl: 2s, endpoints: [{region: eu-west-1, cname: ns1.gslb.example.com}]}
)";

struct SignedCase {
  std::string name;
  std::string type;
  std::string want;  // The start of the last record's data; empty for a denial.
  bool is_secure = true;
};

// Each denial comes before an answer that aggressive use of its NSEC record could hide.
inline const std::vector<SignedCase> kSignedCases{
    {"app.", "AAAA", ""},
    {"app.", "A", "127."},
    {"app.", "HTTPS", "1 . alpn=h2 ipv4hint=127."},
    {"www.", "A", "127."},
    {"alias.", "A", "127.0.0.53"},
    {"x.geo.", "AAAA", ""},
    {"x.geo.", "A", "127.9.0.1"},
    {"*.geo.", "TXT", ""},
    {"y.z.geo.", "A", "127.9.0.1"},
    {"x.wild.", "A", ""},
    {"x.wild.", "TXT", "\"wild\""},
    {"b.", "TXT", ""},
    {"a.b.", "TXT", "\"deep\""},
    {"absent.", "A", ""},
    {"x.absent.", "A", ""},
    {"lost.", "A", "absent."},
    {"mail.", "MX", "10 "},
    {"app.old.", "A", "127."},
    {"absent.old.", "A", "absent."},
    {"", "TXT", ""},
    {"", "SOA", "ns1."},
    {"", "CDNSKEY", "257 3 "},
    {"ns.secure.", "A", "127.0.0.4"},
    {"insecure.", "DS", ""},
    {"ns.insecure.", "A", "127.0.0.4", false},
};

// A zone that BIND's tools sign, with one key for as long as this lasts.
class PeerZone {
 public:
  explicit PeerZone(std::string origin)
      : origin_(std::move(origin)),
        key_(trim(
            must_run({"dnssec-keygen", "-q", "-a", "13", "-f", "KSK", origin_}, in_folder()))) {}

  [[nodiscard]] std::string ds() const {
    return must_run({"dnssec-dsfromkey", "-2", key_}, in_folder());
  }

  [[nodiscard]] ZoneText sign(std::string_view text) const {
    must_run({"dnssec-signzone", "-S", "-z", "-o", origin_, folder_.write("zone", text)},
             in_folder());
    return {origin_, folder_.read("zone.signed")};
  }

 private:
  [[nodiscard]] ProcessOptions in_folder() const { return {.folder = folder_.path()}; }

  TempFolder folder_;
  std::string origin_;
  std::string key_;
};

class SignedTree : public ThreeRegions {
 protected:
  void SetUp() override {
    ThreeRegions::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    CANNOT_RUN_UNLESS(have_peers(), kNoPeers);
    CANNOT_RUN_UNLESS(have_program("delv") && have_program("dnssec-signzone"),
                      "BIND's tools are not installed");

    const PeerZone child("secure.gslb.example.com");
    children_.emplace(kChildren,
                      std::vector{child.sign(kChildZoneText),
                                  {"insecure.gslb.example.com", std::string(kChildZoneText)}});
    folder_.write("zone", std::string(kSignedZoneText) + child.ds());
    std::string text = config({.service = "ttl: 2s, min_ttl: 1s, address_hints: true",
                               .rest = std::string(kMoreServices)});
    const size_t generated = text.find("nameservers:");
    text.replace(generated, text.find('\n', generated) - generated,
                 "{file: zone, dnssec: {keys: keys/}}");
    folder_.write("gslbd.yaml", text);
  }

  // Call it once the zone has keys. The parent gets `ds_records`, or else what gslbctl prints.
  void serve(const std::string& ds_records = "") {
    restart();

    root_.emplace(".");
    const std::string ds(trim(root_->ds()));
    const std::vector<std::string_view> fields = split(ds, ' ');
    folder_.write("anchors", fmt::format("trust-anchors {{ . static-ds {} 13 2 \"{}\"; }};\n",
                                         fields.at(3), fields.at(6)));
    update_parent(ds_records);
    const std::string trust = fmt::format("aggressive-nsec: yes\n  trust-anchor: \"{}\"", ds);
    resolver_.emplace(kValidator, kSignedParent, trust);
    aggressive_resolver_.emplace(
        kAggressiveValidator, kSignedParent,
        trust + "\n  qname-minimisation: no\n  module-config: \"validator iterator\"");
  }

  void TearDown() override {
    if (!HasFailure() || !resolver_ || !aggressive_resolver_) return;
    fmt::print("Unbound's logs:\n{}{}", resolver_->log(), aggressive_resolver_->log());
  }

  [[nodiscard]] Finished gslbctl(Command arguments) const {
    arguments.insert(arguments.begin(),
                     {program_path("gslbctl"), "-c", folder_.path("gslbd.yaml")});
    return run(arguments);
  }

  // Gives the new key's tag.
  [[nodiscard]] std::string keygen(Command flags) const {
    flags.insert(flags.begin(), {"dnssec", "keygen", kSignedZone});
    const Finished made = gslbctl(flags);
    EXPECT_EQ(made.status, 0) << made.err;
    return std::string(split(made.out, ' ').at(2));
  }

  void update_parent(const std::string& ds_records = "") {
    const std::string records =
        fmt::format("$TTL 2\n{0}. NS ns1.{0}.\nns1.{0}. A {1}\n{2}", kSignedZone, kNameserver,
                    ds_records.empty() ? gslbctl({"dnssec", "ds", kSignedZone}).out : ds_records);
    const ZoneText root = root_->sign(root_zone(kSignedParent, records).text);
    parent_.reset();
    parent_.emplace(kSignedParent, std::vector{root});
  }

  void restart() {
    gslbd_.emplace(folder_, folder_.read("gslbd.yaml"));
    reloads_ = 0;
  }

  void reload() {
    gslbd_->process().signal(SIGHUP);
    ASSERT_TRUE(gslbd_->wait_for_log("reloaded", ++reloads_));
  }

  // Without the signatures.
  static std::vector<std::string> resolve_signed(const SignedCase& asked,
                                                 const char* resolver = kValidator) {
    const DnsReply reply = ask(resolver, {.name = asked.name + kSignedZone,
                                          .type = asked.type,
                                          .subnet = kMumbai,
                                          .recurse = true,
                                          .dnssec = true});
    EXPECT_EQ(reply.rcode, "NOERROR") << asked.name << " " << asked.type;
    EXPECT_EQ(reply.authenticated, asked.is_secure) << asked.name << " " << asked.type;
    std::vector<std::string> data;
    for (const ReplyRecord& record : reply.answer) {
      if (record.type != "RRSIG") data.push_back(record.data);
    }
    return data;
  }

  void check_with_unbound() const {
    check_with_unbound_at(kValidator);
    check_with_unbound_at(kAggressiveValidator);
  }

  void check_with_unbound_at(const char* resolver) const {
    for (const SignedCase& asked : kSignedCases) {
      const std::vector<std::string> data = resolve_signed(asked, resolver);
      if (may_lack_cds_ && asked.type == "CDNSKEY") continue;
      EXPECT_TRUE(data.empty()
                      ? asked.want.empty()
                      : !asked.want.empty() && to_lower(data.back()).starts_with(asked.want))
          << asked.name << " " << asked.type << ": " << join(data, ", ");
    }
  }

  void check_with_both(std::string_view step) const {
    SCOPED_TRACE(step);
    check_with_unbound();
    std::list<Process> delvs;
    for (const SignedCase& asked : kSignedCases) {
      delvs.emplace_back(Command{"delv", fmt::format("@{}", kValidator), "-a",
                                 folder_.path("anchors"), "-q", asked.name + kSignedZone, "-t",
                                 asked.type});
    }
    for (const SignedCase& asked : kSignedCases) {
      delvs.front().wait();
      const std::string verdict = delvs.front().output();
      EXPECT_THAT(verdict,
                  ::testing::HasSubstr(asked.is_secure ? "fully validated" : "unsigned answer"))
          << asked.name << " " << asked.type;
      EXPECT_EQ(verdict.find("unsigned answer") == verdict.npos, asked.is_secure) << verdict;
      delvs.pop_front();
    }
  }

  // Everything must validate meanwhile, while the resolver's cache holds the old beside the new.
  void validate_until(const std::function<bool()>& condition) const {
    EXPECT_TRUE(wait_until([&] {
      check_with_unbound();
      return HasFailure() || condition();
    }));
  }

  void validate_until_resolver_has(size_t count, const std::string& type) const {
    validate_until([&] {
      return resolve_signed({"", type}).size() == count &&
             resolve_signed({"", type}, kAggressiveValidator).size() == count;
    });
  }

  void remove_retired_keys() const {
    const Finished listed = gslbctl({"dnssec", "list", kSignedZone, "--json"});
    const auto report = nlohmann::json::parse(listed.out);
    for (const auto& key : report.at("keys")) {
      if (key.at("state") != "retired") continue;
      std::filesystem::path file = key.at("public_file").get<std::string>();
      for (const char* ending : {".key", ".private", ".state"})
        remove(file.replace_extension(ending));
    }
  }

  // The procedure of docs/dnssec.md.
  void roll_over(const Command& keygen_flags, const std::function<void(std::string_view)>& check) {
    const size_t keys_before = resolve_signed({"", "DNSKEY"}).size();
    const std::string next = keygen(keygen_flags);
    reload();
    check("the standby is published");
    validate_until_resolver_has(keys_before + 1, "DNSKEY");

    update_parent();
    check("the parent has both");
    validate_until_resolver_has(2, "DS");

    validate_until([&] { return gslbctl({"dnssec", "activate", kSignedZone, next}).status == 0; });
    reload();
    const Time activated = steady_now();
    check("the new key signs");

    update_parent();
    check("the parent has only the new key");
    validate_until_resolver_has(1, "DS");
    validate_until([&] { return steady_now() > activated + 3s; });

    remove_retired_keys();
    reload();
    validate_until_resolver_has(1, "DNSKEY");
    check("the old key is gone");
    EXPECT_THAT(resolve_signed({"", "DS"}).at(0), ::testing::StartsWith(next + " "));
    EXPECT_THAT(gslbd_->log(), ::testing::Not(::testing::HasSubstr("warning")));
  }

  std::optional<PeerZone> root_;
  std::optional<Nsd> parent_;
  std::optional<Nsd> children_;
  std::optional<Unbound> resolver_;
  std::optional<Unbound> aggressive_resolver_;
  int reloads_ = 0;
  bool may_lack_cds_ = false;
};

}  // namespace gslb::test
