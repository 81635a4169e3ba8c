gslb_library(gslb_ttl_findings
  PUBLIC gslb_ttl_measure gslb_ttl_model gslb_ttl_report gslb_ttl_simulation
  PRIVATE nlohmann_json::nlohmann_json)
