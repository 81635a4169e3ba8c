#include "tests/query_fixtures/record_lines.h"

#include <ldns/ldns.h>

#include "base/owner.h"
#include "base/text.h"
#include "tests/support/must.h"

namespace gslb::test {

zones::Name name_of(std::string_view text) { return must(zones::Name::parse(text)); }

void add_record_lines(zones::ZoneBuilder& zone, std::string_view lines) {
  const Owner<ldns_rdf, ldns_rdf_deep_free> origin(
      ldns_dname_new_frm_data(zone.origin().size(), zone.origin().wire().data()));
  zones::RecordSource source{.file = zone.add_file("zone")};
  for (const std::string_view untrimmed : split(lines, '\n')) {
    ++source.line;
    const std::string line(trim(untrimmed));
    if (line.empty()) continue;

    ldns_rr* parsed = nullptr;
    if (ldns_rr_new_frm_str(&parsed, line.c_str(), 300, origin.get(), nullptr) != LDNS_STATUS_OK) {
      throw std::runtime_error("not a record: " + line);
    }
    const Owner<ldns_rr, ldns_rr_free> record(parsed);
    const Owner<ldns_buffer, ldns_buffer_free> rdata(ldns_buffer_new(LDNS_MIN_BUFLEN));
    ldns_rr_rdata2buffer_wire(rdata.get(), parsed);
    const ldns_rdf* owner = ldns_rr_owner(parsed);
    zone.add({.owner = zones::NameView({ldns_rdf_data(owner), ldns_rdf_size(owner)}),
              .type = static_cast<zones::RecordType>(ldns_rr_get_type(parsed)),
              .ttl = ldns_rr_ttl(parsed),
              .rdata = {ldns_buffer_begin(rdata.get()), ldns_buffer_position(rdata.get())}},
             source);
  }
}

}  // namespace gslb::test
