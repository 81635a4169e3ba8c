#pragma once

#include <fmt/format.h>
#include <ldns/ldns.h>

#include <string>
#include <vector>

#include "base/check.h"
#include "zones/wire/wire.h"

namespace gslb::test {

using Lines = std::vector<std::string>;

inline std::string soa(uint32_t serial, std::string_view timers = "3600 3600 86400") {
  return fmt::format("@ SOA ns admin {} {} 60", serial, timers);
}

// A reply that ldns writes, with its compression, from lines of a zone file.
inline std::string reply_of(const Lines& lines, const std::string& zone = "example.org.",
                            uint16_t id = 0) {
  ldns_pkt* packet = ldns_pkt_new();
  ldns_pkt_set_id(packet, id);
  ldns_pkt_set_qr(packet, true);
  ldns_pkt_set_aa(packet, true);
  ldns_rdf* origin = ldns_dname_new_frm_str(zone.c_str());
  for (const std::string& line : lines) {
    ldns_rr* record = nullptr;
    CHECK(ldns_rr_new_frm_str(&record, line.c_str(), 60, origin, nullptr) == LDNS_STATUS_OK);
    ldns_pkt_push_rr(packet, LDNS_SECTION_ANSWER, record);
  }
  uint8_t* wire = nullptr;
  size_t size = 0;
  CHECK(ldns_pkt2wire(&wire, packet, &size) == LDNS_STATUS_OK);
  std::string reply(zones::to_chars({wire, size}));
  free(wire);
  ldns_rdf_deep_free(origin);
  ldns_pkt_free(packet);
  return reply;
}

}  // namespace gslb::test
