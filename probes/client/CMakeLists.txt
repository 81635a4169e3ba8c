gslb_library(gslb_prober
  PUBLIC gslb_probes
  PRIVATE PkgConfig::curl)
