add_subdirectory(page)

gslb_library(gslb_admin
  PUBLIC gslb_fleet gslb_insight gslb_net gslb_state
  PRIVATE gslb_status_page PkgConfig::microhttpd PkgConfig::sodium)
gslb_not_hot(gslb_admin)
