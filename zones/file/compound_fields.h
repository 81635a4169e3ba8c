#pragma once

#include <string>

#include "zones/file/field_reader.h"

// Parts of record data whose fields depend on one another. Each appends the wire form.
namespace gslb::zones {

// Counting from the high bit of the first octet; `bitmap` grows as needed.
void set_bit(std::string& bitmap, size_t bit);

void read_services(FieldReader& in, std::string& wire);       // WKS, RFC 1035 §3.4.2
void read_location(FieldReader& in, std::string& wire);       // LOC, RFC 1876 §3
void read_prefix_list(FieldReader& in, std::string& wire);    // APL, RFC 3123 §5
void read_ipsec_gateway(FieldReader& in, std::string& wire);  // IPSECKEY, RFC 4025 §3.1
void read_host_identity(FieldReader& in, std::string& wire);  // HIP, RFC 8005 §6
void read_amt_relay(FieldReader& in, std::string& wire);      // AMTRELAY, RFC 8777 §4.3

}  // namespace gslb::zones
