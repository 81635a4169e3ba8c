gslb_library(gslb_ttl_report
  PUBLIC gslb_ttl_model gslb_ttl_simulation PRIVATE nlohmann_json::nlohmann_json)
gslb_not_hot(gslb_ttl_report)
