#include "tools/importer/route53/reader.h"

#include <algorithm>

#include "base/text.h"
#include "server/model/limits.h"
#include "tools/importer/record_text.h"
#include "tools/importer/route53/answers.h"
#include "zones/file/field_reader.h"
#include "zones/file/record_format.h"

namespace gslb::importer {
namespace {

CidrBlocks read_cidr_blocks(const Input& input, Findings& findings) {
  CidrBlocks blocks;
  Listing listing(input, findings);
  for (Fields& block : listing.items("CidrBlocks")) {
    if (const auto network = Prefix::parse(block.required_text("CidrBlock"))) {
      blocks.emplace(block.required_text("LocationName"), *network);
    } else {
      findings.error(block.where(), "{}", network.error().message);
    }
  }
  return blocks;
}

// A listing of blocks is of one collection, and does not say which.
void check_cidr_collections(const std::vector<RecordSet>& sets, Findings& findings) {
  std::map<std::string, const RecordSet*> first_users;
  for (const RecordSet& set : sets) {
    if (set.routing != Routing::kCidr || set.cidr_location == "*") continue;
    first_users.emplace(set.cidr_collection, &set);
  }
  if (first_users.size() < 2) return;
  for (const auto& [collection, set] : first_users) {
    findings.loss(set->where,
                  "{}: its CIDR collection {} is one of {}, but all get the networks in "
                  "--cidr-blocks; correct the rules of the records that use another",
                  set->label(), zones::excerpt(collection), first_users.size());
  }
}

// A value as a zone file has it: to Route 53, a name without a final dot is absolute too.
Result<std::string> to_record_data(zones::RecordType type, std::string_view value) {
  zones::Entry entry;
  int line = 1;
  if (value.find_first_of("\r\n") != std::string_view::npos) return failure("it has a line break");
  zones::scan_entry(value, line, entry);
  if (entry.error) return Error{entry.error->message};
  std::string data;
  size_t copied = 0;
  for (size_t position = 0; position < entry.tokens.size(); ++position) {
    const zones::Token& token = entry.tokens[position];
    const size_t end =
        token.text.data() + token.text.size() - value.data() + (token.quoted ? 1 : 0);
    data += value.substr(copied, end - copied);
    copied = end;
    if (is_name_field(type, position) && !token.quoted && !data.ends_with('.')) data += '.';
  }
  if (copied < value.size()) return failure("it has a ; or ) outside quotes");
  return data;
}

// Of record sets that cannot be steered, the one that most clients got.
const RecordSet& foremost(const Group& group) {
  return *std::ranges::max_element(group, {}, [](const RecordSet& set) {
    const bool is_default = set.routing == Routing::kCidr ? set.cidr_location == "*"
                                                          : set.area.kind == RuleKind::kDefault;
    return std::tuple(!set.is_secondary, is_default, set.weight);
  });
}

class ZoneImporter {
 public:
  ZoneImporter(const HostedZone& hosted, Answers& answers, Description& description,
               Findings& findings)
      : hosted_(hosted), answers_(answers), description_(description), findings_(findings) {}

  void run(const std::string& path) {
    zone_ = {plain_name(hosted_.origin()), {path}};
    zone_.entries.push_back({"$ORIGIN " + hosted_.origin().to_string()});
    add_apex(path);
    note_database();
    // Endpoints take their regions from the choices above them, so all are followed first.
    for (const Group& group : hosted_.groups()) {
      if (is_steerable(group.front().type)) answers_.of(&group);
    }
    for (const Group& group : hosted_.groups()) {
      const RecordSet& set = group.front();
      const bool is_done =
          set.name.view() == hosted_.origin() && (set.type == "SOA" || set.type == "NS");
      if (!is_done) is_steerable(set.type) ? add_steerable(group) : add_other(group);
    }
    description_.zones.push_back(std::move(zone_));
  }

 private:
  static bool is_steerable(const std::string& type) {
    return type == "A" || type == "AAAA" || type == "CNAME";
  }

  void note_database() {
    const auto located = std::ranges::find_if(hosted_.groups(), [](const Group& group) {
      const Routing routing = group.front().routing;
      return routing == Routing::kGeolocation || routing == Routing::kProximity ||
             routing == Routing::kLatency;
    });
    if (located == hosted_.groups().end()) return;
    findings_.note(located->front().where,
                   "clients are located by gslbd's database, not Amazon's; the bundled one knows "
                   "only countries, and geo.databases can name another");
  }

  void add_apex(const std::string& path) {
    if (const Group* soa = hosted_.find(hosted_.origin(), "SOA")) {
      add_other(*soa);
    } else {
      findings_.loss({path}, "there is no SOA record, so the zone is taken to be {}, and given one",
                     hosted_.origin().to_string());
      zone_.entries.push_back({"@ 900 SOA ns.invalid. hostmaster.invalid. 1 7200 900 1209600 900"});
    }
    if (const Group* servers = hosted_.find(hosted_.origin(), "NS")) {
      add_other(*servers);
      findings_.note(servers->front().where,
                     "the NS and SOA records are as they were; put gslbd's own nameservers there");
    } else {
      findings_.loss({path}, "there are no NS records; replace ns.invalid with your nameservers");
      zone_.entries.push_back({"@ 3600 NS ns.invalid."});
    }
  }

  void add_record(const RecordSet& set, uint64_t ttl, std::string_view value) {
    const auto type = zones::parse_record_type(set.type);
    const auto data = type ? to_record_data(*type, value) : failure("the type is unknown");
    if (!data) {
      return findings_.loss(set.where, "{}: the value {} is left out, since {}", set.label(),
                            zones::excerpt(value), data.error().message);
    }
    zone_.entries.push_back(
        {.text = fmt::format("{:23} {:<6} {:5} {}", relative_name(set.name, hosted_.origin()), ttl,
                             set.type, *data),
         .where = set.where,
         .sets_owner = true});
  }

  void add_other(const Group& group) {
    const RecordSet& own = group.front();
    const Group* source = &group;
    for (size_t depth = 0; source != nullptr && depth < kMaxReferenceDepth; ++depth) {
      const RecordSet& set = foremost(*source);
      const bool gives_all = set.routing == Routing::kMultivalue;
      const bool is_checked = std::ranges::any_of(
          *source, [](const RecordSet& each) { return !each.health_check.empty(); });
      if (source->size() > 1 && (!gives_all || is_checked)) {
        findings_.loss(set.where, "only A, AAAA and CNAME are steered, so every client gets {}",
                       gives_all ? "all of these" : set.label());
      }
      if (set.alias) {
        source = hosted_.answering(*set.alias, set.type);
        continue;
      }
      for (const RecordSet& each : gives_all ? std::span(*source) : std::span(&set, 1)) {
        for (const std::string& value : each.values) add_record(own, set.ttl, value);
      }
      return;
    }
    findings_.loss(own.where, "{} is left out, since its alias leads to no record of this zone",
                   own.label());
  }

  // A name's A and AAAA groups are taken together, when the first of them comes.
  void add_steerable(const Group& group) {
    const RecordSet& set = group.front();
    const Group* partner = nullptr;
    if (set.type != "CNAME") partner = hosted_.find(set.name, set.type == "A" ? "AAAA" : "A");
    if (partner != nullptr && partner < &group) return;
    Answer own = answers_.of(&group);
    Answer other = answers_.of(partner);
    if (is_fixed(own) && is_fixed(other)) {
      add_fixed(set, own);
      if (partner != nullptr) add_fixed(partner->front(), other);
      return;
    }
    if (set.type == "AAAA") std::swap(own, other);
    own.ttls.merge(other.ttls);
    const NodePtr tree = join_families(own.tree, other.tree, findings_);
    if (!tree) return;
    const uint64_t ttl =
        std::min(*own.ttls.begin(), static_cast<uint64_t>(to_seconds(limit::kTtl)));
    if (ttl != *own.ttls.rbegin()) {
      findings_.loss(set.where, "{} has one TTL for all its answers, {}, where some had {}",
                     plain_name(set.name), ttl, *own.ttls.rbegin());
    }
    description_.services.push_back({plain_name(set.name), set.where, tree, ttl, ttl});
  }

  // With nothing to choose from, Route 53 answers whatever a health check says.
  static bool is_fixed(const Answer& answer) {
    if (!answer.tree) return true;
    const Node& tree = *answer.tree;
    const bool drops_addresses =
        !tree.probes.empty() && tree.probe_address.empty() && tree.addresses.size() > 1;
    return tree.is_leaf() && tree.alias.empty() && !drops_addresses;
  }

  void add_fixed(const RecordSet& set, const Answer& answer) {
    if (!answer.tree) return;
    const uint64_t ttl = *answer.ttls.begin();
    if (!answer.tree->cname.empty()) add_record(set, ttl, answer.tree->cname);
    for (const IpAddress& address : answer.tree->addresses)
      add_record(set, ttl, address.to_string());
  }

  const HostedZone& hosted_;
  Answers& answers_;
  Description& description_;
  Findings& findings_;
  Zone zone_;
};

}  // namespace

Description read_route53(const Route53Export& input, Findings& findings) {
  Description description{"Route 53"};
  std::vector<RecordSet> sets;
  Listing records(input.records, findings);
  for (Fields& fields : records.items("ResourceRecordSets")) {
    sets.push_back(read_record_set(fields, findings));
  }
  Listing listed_checks(input.health_checks, findings);
  HealthChecks checks(listed_checks.items("HealthChecks"), findings);
  const CidrBlocks blocks = read_cidr_blocks(input.cidr_blocks, findings);
  if (findings.failed()) return description;
  if (sets.empty()) {
    findings.error({input.records.path}, "there are no record sets here");
    return description;
  }

  check_cidr_collections(sets, findings);
  const HostedZone hosted(std::move(sets), findings);
  if (findings.failed()) return description;
  Answers answers(hosted, checks, blocks, description.regions, findings);
  ZoneImporter(hosted, answers, description, findings).run(input.records.path);
  checks.note_unused();
  return description;
}

}  // namespace gslb::importer
