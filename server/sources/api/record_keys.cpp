#include "server/sources/api/record_keys.h"

#include <fmt/ranges.h>
#include <ldns/ldns.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/owner.h"
#include "base/text.h"
#include "server/sources/api/object_names.h"
#include "zones/file/advice.h"
#include "zones/file/name_advice.h"
#include "zones/file/rdata_text.h"
#include "zones/file/target_checks.h"

namespace gslb::api {
namespace {

constexpr size_t kMostRecordsInSet = 4096;
constexpr Duration kUsualRecordTtl = 5min;
constexpr const char* kQuotingAdvice =
    R"(put the text in quotes within those of YAML or JSON, as in '"a; b"')";

// A zone file's reader would drop the rest of an unquoted `v=DMARC1; p=reject` without a word.
Status scan_data(std::string_view text, zones::Entry& entry) {
  int line = 1;
  const size_t length = zones::scan_entry(text, line, entry);
  if (entry.error) return Error{entry.error->message};
  if (entry.tokens.empty()) return failure("is empty");
  if (length < text.size()) return failure("has several lines; give each record as an item");
  const std::string_view last = entry.tokens.back().text;
  if (text.find(';', last.data() + last.size() - text.data()) != std::string_view::npos) {
    return failure("has a ; outside quotes, which would start a comment; {}", kQuotingAdvice);
  }
  return {};
}

// `name` is the first in the data, if it has any.
std::optional<std::string> doubt_about_text(zones::RecordType type, const zones::Entry& entry,
                                            std::string_view name, zones::NameView zone) {
  // RFC 7208 §3.3.
  if (type == zones::RecordType::kTxt && entry.tokens.size() > 1 &&
      entry.tokens.front().text != "\\#" &&
      std::ranges::none_of(entry.tokens, &zones::Token::quoted)) {
    return fmt::format("is split into {} strings, which readers join without spaces; {}",
                       entry.tokens.size(), kQuotingAdvice);
  }
  if (name.empty()) return std::nullopt;
  if (auto doubt = zones::doubt_about_spelling(name, zone, zone)) return doubt;
  if (!zones::ends_like_a_domain(type, name)) return std::nullopt;
  return fmt::format("the target is read as {0}.{1}; if {0} is all of it, give it a final dot",
                     name, zone.to_string());
}

void read_record(const config::YamlValue& item, zones::NameView zone, zones::RRsetEdit& edit) {
  std::optional<std::string> doubt;
  const auto wire = item.parse([&](std::string_view text) -> Result<std::string> {
    zones::Entry entry;
    if (const Status scanned = scan_data(text, entry); !scanned) return scanned.error();
    zones::FieldReader fields(entry.tokens, zone, 1);
    std::string rdata;
    zones::read_rdata(edit.type, fields, rdata);
    if (!fields.ok()) return Error{fields.error().message + zones::hint_for_refused(entry)};
    doubt = doubt_about_text(edit.type, entry, fields.first_name(), zone);
    return rdata;
  });
  if (!wire) return;
  edit.rdatas.emplace_back(wire->begin(), wire->end());
  if (!doubt)
    doubt = zones::doubt_about({edit.owner, edit.type, edit.ttl, edit.rdatas.back()}, zone);
  if (doubt) item.warning(*doubt);
}

// RFC 3597 §5.
std::string generic_text(zones::Bytes rdata) {
  return fmt::format("\\# {} {:02x}", rdata.size(), fmt::join(rdata, ""));
}

bool reads_back(std::string_view text, zones::RecordType type, zones::Bytes rdata) {
  zones::Entry entry;
  if (!scan_data(text, entry)) return false;
  const zones::Name root;
  zones::FieldReader fields(entry.tokens, root, 1);
  std::string wire;
  zones::read_rdata(type, fields, wire);
  return fields.ok() && wire == zones::to_chars(rdata);
}

std::string data_text(zones::RecordType type, zones::Bytes rdata) {
  const Owner<ldns_rr, ldns_rr_free> record(ldns_rr_new());
  ldns_rr_set_type(record.get(), static_cast<ldns_rr_type>(type));
  std::vector<uint8_t> wire{static_cast<uint8_t>(rdata.size() >> 8),
                            static_cast<uint8_t>(rdata.size())};
  wire.insert(wire.end(), rdata.begin(), rdata.end());
  size_t position = 0;
  std::vector<std::string> fields;
  bool is_known =
      ldns_wire2rdf(record.get(), wire.data(), wire.size(), &position) == LDNS_STATUS_OK;
  for (size_t index = 0; is_known && index < ldns_rr_rd_count(record.get()); ++index) {
    const Owner<char, std::free> text(ldns_rdf2str(ldns_rr_rdf(record.get(), index)));
    is_known = text != nullptr;
    if (is_known) fields.emplace_back(trim(text.get()));
  }
  return is_known && !fields.empty() ? join(fields, " ") : generic_text(rdata);
}

}  // namespace

zones::RRsetEdit read_records(const config::YamlValue& value, const store::ObjectKey& key,
                              zones::NameView zone) {
  zones::RRsetEdit edit{.owner = owner_of(key), .type = type_of(key), .where = {key.label()}};
  config::YamlFields fields = value.fields();
  const config::YamlValue written_ttl = fields["ttl"];
  const Duration ttl = written_ttl.duration(0s, 365 * 24h).value_or(kUsualRecordTtl);
  if (ttl % 1s != 0s) written_ttl.error("a TTL must be a whole number of seconds");
  edit.ttl = ttl / 1s;
  for (const config::YamlValue& item : fields.required("data").some_items(kMostRecordsInSet)) {
    read_record(item, zone, edit);
  }
  return edit;
}

nlohmann::json keys_of(const zones::RRset& rrset) {
  std::vector<std::string> data;
  for (const zones::Bytes rdata : rrset.rdatas) data.push_back(data_text(rrset.type, rdata));
  return {{"ttl", rrset.ttl}, {"data", data}};
}

std::string body_of(const zones::RRsetEdit& edit) {
  std::vector<std::string> data;
  for (const zones::Bytes rdata : edit.rdatas) {
    std::string text = data_text(edit.type, rdata);
    const bool is_ascii = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
    const bool is_exact = is_ascii && reads_back(text, edit.type, rdata);
    data.push_back(is_exact ? std::move(text) : generic_text(rdata));
  }
  return nlohmann::json{{"ttl", edit.ttl}, {"data", data}}.dump();
}

}  // namespace gslb::api
