#include "server/steering/restraint.h"

#include <array>

namespace gslb::steering {
namespace {

struct RestraintWording {
  std::string_view name;
  std::string_view advice;
};

// In the order of the enumeration.
constexpr std::array<RestraintWording, 8> kRestraintWordings{{
    {"none", ""},
    {"all_over_capacity",
     "every region that its clients can use is over capacity, so there is nowhere to shed to; add "
     "capacity, or have the regions refuse requests"},
    {"no_room",
     "the regions that its clients can use have no room for more; add capacity, or give its "
     "services an endpoint with a weight in a region that has room"},
    {"whole_resolvers",
     "cuts bring no more relief: the rest of its load comes through whole resolvers or large "
     "subnets, which stay while moving one could cost more than it saves, or is confined by strict "
     "rules; raise its target or its capacity, or move a large resolver with a networks rule"},
    {"lump",
     "much of its load comes through one resolver or subnet, which cannot be split and could "
     "overload another region; add capacity, or send it to a larger region with a networks rule"},
    {"distrusted_feed",
     "its feed reports more load than all the regions could hold, so its reports are set aside; "
     "check the limits of its signals (0.8 means 80%) and the regions' capacities"},
    {"unmoved_feed",
     "its feed reports next to no load although clients are being shed to it, so it is sent no "
     "more; check the fields and limits of its signals"},
    {"cascade",
     "regions are failing their probes under load one after another, so clients for whom none has "
     "room may be sent to the smallest, even if it is down; add capacity, or have the regions "
     "refuse what they cannot serve"},
}};

}  // namespace

std::string_view to_string(Restraint restraint) {
  return kRestraintWordings.at(static_cast<size_t>(restraint)).name;
}

std::string_view advice_on(Restraint restraint) {
  return kRestraintWordings.at(static_cast<size_t>(restraint)).advice;
}

}  // namespace gslb::steering
