gslb_library(gslb_insight
  PUBLIC gslb_query nlohmann_json::nlohmann_json
  PRIVATE gslb_zone_file PkgConfig::ldns)
gslb_not_hot(gslb_insight)
gslb_hot_files(displacement.cpp flows.cpp poll.cpp)
