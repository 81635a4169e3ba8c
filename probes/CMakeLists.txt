gslb_library(gslb_probes PUBLIC gslb_base)
gslb_subfolders()
