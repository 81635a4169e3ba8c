gslb_library(gslb_fleet
  PUBLIC gslb_prober gslb_query gslb_state
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::sodium)
