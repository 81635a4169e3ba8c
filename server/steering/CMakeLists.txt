gslb_library(gslb_steering PUBLIC gslb_base gslb_geo gslb_probes)
