#include "server/steering/restraint.h"

#include <array>

namespace gslb {
namespace {

struct RestraintWording {
  std::string_view name;
  std::string_view advice;
};

// In the order of the enumeration.
constexpr std::array<RestraintWording, 2> kRestraintWordings{{
    {"none", ""},
    {"all_over_capacity",
     "every region that its clients can use is over capacity, so there is nowhere to shed to; add "
     "capacity, or have the regions refuse requests"},
}};

}  // namespace

std::string_view to_string(Restraint restraint) {
  return kRestraintWordings.at(static_cast<size_t>(restraint)).name;
}

std::string_view advice_on(Restraint restraint) {
  return kRestraintWordings.at(static_cast<size_t>(restraint)).advice;
}

}  // namespace gslb
