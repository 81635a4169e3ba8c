#include "zones/draft_node.h"

#include <algorithm>

#include "zones/wire/rdata.h"

namespace gslb::zones {
namespace {

// A TCP message, less its header, the longest question and the largest OPT record.
constexpr size_t kMaxRRsetSize = 65000;
// A compressed owner, the type, class, TTL and data length.
constexpr size_t kRecordOverhead = 12;

constexpr bool is_singleton(RecordType type) {
  return type == RecordType::kSoa || type == RecordType::kCname || type == RecordType::kDname;
}

// RFC 4035 §2.5.
constexpr bool may_accompany_cname(RecordType type) {
  return type == RecordType::kCname || type == RecordType::kNsec || type == RecordType::kKey;
}

class NodeChecker {
 public:
  NodeChecker(const ZoneDraft& draft, const DraftNode& node, Diagnostics& diagnostics)
      : draft_(draft), node_(node), diagnostics_(diagnostics) {}

  void check() {
    if (node_.is_apex && !draft_.is_incomplete) check_apex();
    for (const DraftRRset& rrset : node_.rrsets) check_rrset(rrset);
    if (const DraftRRset* cname = node_.find(RecordType::kCname)) check_cname(*cname);
    if (node_.steered == nullptr) return;
    if (const Status status = check_service(*node_.steered); !status) {
      diagnostics_.error(node_.steered->where,
                         fmt::format("the service {} {}", name(), status.error().message));
    }
  }

 private:
  [[nodiscard]] std::string name() const { return node_.name.to_string(); }

  [[nodiscard]] std::string describe(const DraftRRset& rrset) const {
    const SourceLocation where = draft_.locate(rrset.source());
    if (where.line == 0) return fmt::format("{} record in {}", to_string(rrset.type), where.file);
    return fmt::format("{} record at {}:{}", to_string(rrset.type), where.file, where.line);
  }

  void error(const DraftRRset& rrset, std::string message) {
    diagnostics_.error(draft_.locate(rrset.source()), std::move(message));
  }

  [[nodiscard]] const DraftRRset* find_cname_rival() const {
    const auto rival =
        std::ranges::find_if_not(node_.rrsets, may_accompany_cname, &DraftRRset::type);
    return rival == node_.rrsets.end() ? nullptr : &*rival;
  }

  void check_apex() {
    for (const RecordType type : {RecordType::kSoa, RecordType::kNs}) {
      if (node_.find(type) != nullptr) continue;
      diagnostics_.error(
          draft_.files[draft_.files.size() > 1 ? 1 : 0],
          fmt::format("the zone {} has no {} record at its apex", name(), to_string(type)));
    }
  }

  void check_rrset(const DraftRRset& rrset) {
    if (is_singleton(rrset.type) && rrset.records.size() > 1) {
      error(rrset, fmt::format("{} has more than one {} record", name(), to_string(rrset.type)));
    }
    size_t size = 0;
    for (const LoadedRecord& record : rrset.records) size += kRecordOverhead + record.size;
    if (size > kMaxRRsetSize) {
      error(rrset, fmt::format("the {} records of {} take {} bytes; a reply holds at most {}",
                               to_string(rrset.type), name(), size, kMaxRRsetSize));
    }
  }

  void check_cname(const DraftRRset& cname) {
    const DraftRRset* rival = find_cname_rival();
    if (node_.is_apex) {
      error(cname, fmt::format("the apex {} cannot have a CNAME record; give it A and AAAA "
                               "records, or a service with addresses",
                               name()));
    } else if (rival != nullptr) {
      const bool cname_is_later = cname.source().line > rival->source().line;
      error(cname_is_later ? cname : *rival,
            fmt::format("{} cannot have both a CNAME and other data: see the {}", name(),
                        describe(cname_is_later ? *rival : cname)));
    }
  }

  Status check_service(const SteeredName& service) {
    if (node_.is_cut)
      return failure("is delegated away by the {}", describe(*node_.find(RecordType::kNs)));
    if (node_.is_occluded)
      return failure("lies below a delegation or a DNAME, where no query reaches it");
    for (const RecordType type : {RecordType::kA, RecordType::kAaaa, RecordType::kCname}) {
      if (const DraftRRset* rrset = node_.find(type)) {
        return failure("clashes with the {}; remove one of them", describe(*rrset));
      }
    }
    return service.is_alias ? check_alias(service) : check_hints(service);
  }

  [[nodiscard]] Status check_alias(const SteeredName& service) const {
    if (node_.is_apex) {
      return failure("is at a zone's apex, where a CNAME cannot be; give its endpoints addresses");
    }
    if (service.address_hints)
      return failure("answers with a CNAME, so it cannot have address_hints");
    if (const DraftRRset* rival = find_cname_rival()) {
      return failure("answers with a CNAME, which cannot stand beside the {}", describe(*rival));
    }
    return {};
  }

  Status check_hints(const SteeredName& service) {
    bool has_binding = false;
    for (const DraftRRset& rrset : node_.rrsets) {
      if (!is_binding(rrset.type)) continue;
      for (const LoadedRecord& record : rrset.records) {
        if (!ServiceBinding(record.rdata).points_at(node_.name)) continue;
        has_binding = has_binding || rrset.type == RecordType::kHttps;
        warn_of_written_hints(record, service);
      }
    }
    if (has_binding || !service.address_hints || draft_.is_incomplete) return {};
    return failure(
        "has address_hints, but its zone file has no record to put them in, such as "
        "\"{} HTTPS 1 . alpn=h2\"",
        name());
  }

  void warn_of_written_hints(const LoadedRecord& record, const SteeredName& service) {
    const ServiceBinding binding(record.rdata);
    const bool is_https = record.type == RecordType::kHttps;
    if (!is_https || !service.address_hints) {
      if (!binding.has_address_hints()) return;
      return diagnostics_.warning(
          draft_.locate(record.source),
          fmt::format("these address hints lead clients past the steering of {}; remove them{}",
                      name(), is_https ? ", or set address_hints on the service" : ""));
    }
    for (const Family family : kFamilies) {
      const bool is_served = family == Family::kIpv4 ? service.has_a : service.has_aaaa;
      if (is_served || !binding.has_hint(family)) continue;
      diagnostics_.warning(draft_.locate(record.source),
                           fmt::format("the service {0} has no {1} address, so this {1} hint is "
                                       "left out",
                                       name(), to_string(family)));
    }
  }

  const ZoneDraft& draft_;
  const DraftNode& node_;
  Diagnostics& diagnostics_;
};

}  // namespace

RecordSource DraftRRset::source() const {
  return std::ranges::max(records, {}, &LoadedRecord::offset).source;
}

const DraftRRset* DraftNode::find(RecordType type) const {
  const auto found = std::ranges::find(rrsets, type, &DraftRRset::type);
  return found == rrsets.end() ? nullptr : &*found;
}

void check_node(const ZoneDraft& draft, const DraftNode& node, Diagnostics& diagnostics) {
  NodeChecker(draft, node, diagnostics).check();
}

}  // namespace gslb::zones
