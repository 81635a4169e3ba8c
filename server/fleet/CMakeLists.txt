gslb_library(gslb_fleet
  PUBLIC gslb_prober gslb_query
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::sodium)
