gslb_library(gslb_kubernetes
  PUBLIC gslb_query gslb_prober
  PRIVATE gslb_secondary gslb_store nlohmann_json::nlohmann_json)
