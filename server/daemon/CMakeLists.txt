gslb_library(gslb_daemon
  PUBLIC gslb_admin gslb_aliases gslb_config gslb_guards gslb_kubernetes gslb_latency gslb_net
    gslb_notify gslb_object_routes gslb_primary gslb_prober gslb_secondary gslb_signing
  PRIVATE PkgConfig::systemd)

gslb_program(gslbd gslb_daemon CLI11::CLI11)
add_dependencies(gslbd gslb_geo_database)
install(TARGETS gslbd DESTINATION ${CMAKE_INSTALL_SBINDIR})
