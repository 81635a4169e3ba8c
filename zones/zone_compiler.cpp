#include <algorithm>
#include <utility>

#include "zones/draft_node.h"
#include "zones/packed.h"
#include "zones/wire/rdata.h"
#include "zones/zone_draft.h"

namespace gslb::zones {
namespace {

// Returns those that remain; of duplicates, the first does.
std::span<LoadedRecord> sort_without_duplicates(std::span<LoadedRecord> records) {
  if (records.size() == 1) return records;
  std::map<std::string, LoadedRecord> by_data;
  for (const LoadedRecord& record : records) {
    by_data.try_emplace(canonical_rdata(record.type, record.rdata), record);
  }
  std::ranges::transform(by_data, records.begin(), [](const auto& entry) { return entry.second; });
  return records.first(by_data.size());
}

bool has_address(const Zone& zone, NameView host) {
  const Name name = Name::folded(host);
  const Match match = zone.match(name);
  const auto node = match.kind == Match::Kind::kWildcard ? match.node : zone.find(name);
  return node && (node->find(RecordType::kA) || node->find(RecordType::kAaaa));
}

ZoneSource source_of(const ZoneDraft& draft) {
  ZoneSource source{.declared_at = draft.files.front()};
  for (const SourceLocation& added : std::span(draft.files).subspan(1)) {
    source.files.push_back(added.file);
  }
  return source;
}

class ZoneCompiler {
 public:
  ZoneCompiler(ZoneDraft& draft, Diagnostics& diagnostics)
      : draft_(draft), diagnostics_(diagnostics) {}

  std::shared_ptr<const Zone> compile() {
    const size_t errors_before = diagnostics_.error_count();
    // A record packs smaller than its draft, so this spares the copies that growing would make.
    packed_.reserve(draft_.records.memory_size() + draft_.names.size() * sizeof(Node::Header) +
                    draft_.steered.size() * kFamilies.size() * sizeof(RRsetPacking::Header));
    // A name's value changes from its last record to its node, which its children then look at.
    draft_.names.for_each([this](NameIndex::Entry entry) {
      load_node(entry);
      check_node(draft_, node_, diagnostics_);
      draft_.names.set_value(entry, packed_.size());
      pack_node();
    });
    if (draft_.is_incomplete || diagnostics_.error_count() > errors_before) return nullptr;

    // One more name may double the index.
    const size_t draft_size = draft_.records.memory_size() + 2 * draft_.names.memory_size();
    auto zone =
        std::make_shared<const Zone>(draft_.origin, std::move(draft_.names), std::move(packed_),
                                     draft_.keys, source_of(draft_), draft_size);
    for (const LoadedRecord& record : nameservers_) {
      check_nameserver(*zone, NameView(record.rdata), draft_.locate(record.source), diagnostics_);
    }
    return zone;
  }

 private:
  void load_node(NameIndex::Entry entry) {
    const Bytes labels = draft_.names.key(entry);
    node_.name = Name(labels, draft_.origin);
    node_.is_apex = labels.empty();
    node_.is_occluded = false;
    if (!node_.is_apex) join_parent(labels.subspan(labels[0] + 1));
    const auto steered = draft_.steered.find(entry);
    node_.steered = steered == draft_.steered.end() ? nullptr : &steered->second;

    load_records(draft_.names.value(entry));
    node_.rrsets.clear();
    for (auto first = records_.begin(); first != records_.end();) {
      const auto last =
          std::ranges::upper_bound(first, records_.end(), first->type, {}, &LoadedRecord::type);
      add_rrset({first, last});
      first = last;
    }
    node_.is_cut = !node_.is_apex && node_.find(RecordType::kNs) != nullptr;
  }

  void join_parent(Bytes parent_labels) {
    const auto offset = draft_.names.find(parent_labels);
    CHECK(offset);
    node_.is_occluded = Node(&packed_[*offset]).hides_descendants();
    Node::add_children(&packed_[*offset], 1);
  }

  // By type, and then in the order of adding.
  void load_records(uint32_t offset) {
    records_.clear();
    for (; offset != DraftRecord::kNone; offset = records_.back().previous) {
      records_.push_back(draft_.records.at(offset));
    }
    std::ranges::sort(records_, {}, [](const LoadedRecord& record) {
      return std::pair(record.type, record.offset);
    });
  }

  void add_rrset(std::span<LoadedRecord> records) {
    const RecordType type = records.front().type;
    const uint32_t ttl = settle_ttl(records);
    node_.rrsets.push_back({type, ttl, sort_without_duplicates(records)});
    if (type != RecordType::kNs || node_.is_occluded || draft_.is_excerpt) return;
    for (const LoadedRecord& record : node_.rrsets.back().records) {
      if (NameView(record.rdata).is_within(draft_.origin)) nameservers_.push_back(record);
    }
  }

  // An RRset has one TTL (RFC 2181 §5.2). Like BIND, we take the first of the last run.
  uint32_t settle_ttl(std::span<const LoadedRecord> records) {
    const uint32_t ttl = std::ranges::find(records, records.back().run, &LoadedRecord::run)->ttl;
    const auto odd =
        std::ranges::find_if(records, [&](const auto& record) { return record.ttl != ttl; });
    if (odd != records.end()) {
      diagnostics_.warning(draft_.locate(odd->source),
                           fmt::format("the {} records of {} differ in TTL; all are served with {}",
                                       to_string(odd->type), node_.name.to_string(), ttl));
    }
    return ttl;
  }

  void pack_node() {
    if (node_.steered != nullptr) add_steered_rrsets(*node_.steered);
    const size_t start = packed_.size();
    packed_.resize(start + sizeof(Node::Header));
    for (const DraftRRset& rrset : node_.rrsets) pack_rrset(rrset);
    const Node::Header header{.size = static_cast<uint32_t>(packed_.size() - start - sizeof header),
                              .is_cut = node_.is_cut,
                              .has_dname = node_.find(RecordType::kDname) != nullptr,
                              .is_occluded = node_.is_occluded,
                              .has_service = node_.steered != nullptr};
    std::memcpy(&packed_[start], &header, sizeof header);
  }

  void add_steered_rrsets(const SteeredName& steered) {
    if (steered.is_alias) node_.rrsets.push_back({RecordType::kCname});
    if (!steered.is_alias && steered.has_a) node_.rrsets.push_back({RecordType::kA});
    if (!steered.is_alias && steered.has_aaaa) node_.rrsets.push_back({RecordType::kAaaa});
    std::ranges::sort(node_.rrsets, {}, &DraftRRset::type);
  }

  void pack_rrset(const DraftRRset& rrset) {
    const SteeredName* steered = node_.steered;
    const bool is_steered =
        steered != nullptr &&
        (rrset.records.empty() || (rrset.type == RecordType::kHttps && steered->address_hints));
    RRsetPacking::Header header{.type = rrset.type,
                                .size = 0,
                                .ttl = rrset.ttl,
                                .service = is_steered ? steered->service : RRset::kNoService};
    for (const LoadedRecord& record : rrset.records) {
      header.size += sizeof(RdataPacking::Header) + record.size;
    }
    pack(header, packed_);
    for (const LoadedRecord& record : rrset.records) {
      pack<RdataPacking::Header>(record.size, packed_);
      packed_.insert(packed_.end(), record.rdata.begin(), record.rdata.end());
    }
  }

  ZoneDraft& draft_;
  Diagnostics& diagnostics_;
  std::vector<uint8_t> packed_;
  std::vector<LoadedRecord> nameservers_;  // NS records that name a host within the zone.
  // Of the name in hand; reused, so that most names cost no allocation.
  std::vector<LoadedRecord> records_;
  DraftNode node_;
};

}  // namespace

std::shared_ptr<const Zone> compile_zone(ZoneDraft& draft, Diagnostics& diagnostics) {
  return ZoneCompiler(draft, diagnostics).compile();
}

void check_nameserver(const Zone& zone, NameView host, const SourceLocation& where,
                      Diagnostics& diagnostics) {
  if (!host.is_within(zone.origin()) || has_address(zone, host)) return;
  diagnostics.warning(where,
                      fmt::format("the nameserver {} is inside the zone, but has no A or AAAA "
                                  "record there",
                                  host.to_string()));
}

}  // namespace gslb::zones
