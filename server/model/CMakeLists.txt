gslb_library(gslb_model PUBLIC gslb_geo gslb_probes gslb_zones)
