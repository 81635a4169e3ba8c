#include "zones/wire/record.h"

#include <ldns/ldns.h>

namespace gslb::zones {

std::string to_string(RecordType type) {
  const auto number = static_cast<uint16_t>(type);
  const ldns_rr_descriptor* known = ldns_rr_descript(number);
  const bool is_named = known->_name != nullptr && known->_type == number;
  return is_named ? known->_name : fmt::format("TYPE{}", number);
}

}  // namespace gslb::zones
