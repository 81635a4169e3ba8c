gslb_library(gslb_latency PUBLIC gslb_geo gslb_model PRIVATE nlohmann_json::nlohmann_json)
