gslb_library(gslb_geo_bundle PUBLIC gslb_geo)
gslb_program(gslb-geo-bundle gslb_geo_bundle)
# Only the build runs it, so it stays out of the folder of programs.
set_target_properties(gslb-geo-bundle PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

find_path(GSLB_TOR_GEOIP_DIR geoip6
  PATHS ENV GSLB_TOR_GEOIP_DIR ${PROJECT_SOURCE_DIR}/build/peers/usr/share/tor /usr/share/tor
  NO_DEFAULT_PATH
  DOC "The folder that holds geoip and geoip6 from Debian's tor-geoipdb")
if(NOT EXISTS ${GSLB_TOR_GEOIP_DIR}/geoip6)
  message(FATAL_ERROR
    "The bundled geo database is made from the files geoip and geoip6 of Debian's tor-geoipdb, "
    "which were not found. Run ./run build, which unpacks that package, or name their folder "
    "with -DGSLB_TOR_GEOIP_DIR=FOLDER.")
endif()

# bundled_database_path() knows both of these places.
set(folder ${PROJECT_BINARY_DIR}/share/gslbd)
set(sources ${GSLB_TOR_GEOIP_DIR}/geoip ${GSLB_TOR_GEOIP_DIR}/geoip6)
add_custom_command(OUTPUT ${folder}/countries.mmdb
  COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
  COMMAND gslb-geo-bundle ${sources} ${folder}/countries.mmdb
  DEPENDS gslb-geo-bundle ${sources}
  COMMENT "Making the bundled geo database")
add_custom_target(gslb_geo_database ALL DEPENDS ${folder}/countries.mmdb)
install(FILES ${folder}/countries.mmdb DESTINATION share/gslbd)
