gslb_library(gslb_zones PUBLIC gslb_base)
gslb_subfolders()
