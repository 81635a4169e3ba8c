gslb_library(gslb_probes
  PUBLIC gslb_base
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2
  WITH health feeds)
gslb_subfolders()
