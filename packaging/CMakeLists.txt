# What is installed beside the programs. debian/make_package.sh starts from the same rules.

function(gslb_man_page program section)
  set(page ${program}.${section})
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/man/make_page.sh)
  set(outline ${CMAKE_CURRENT_SOURCE_DIR}/man/${page})
  add_custom_command(OUTPUT ${page}.gz
    COMMAND ${script} $<TARGET_FILE:${program}> ${outline} > ${page}
    COMMAND gzip -9nf ${page}
    DEPENDS ${program} ${script} ${outline}
    COMMENT "Making the man page of ${program}")
  add_custom_target(${program}_man_page ALL DEPENDS ${page}.gz)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page}.gz
    DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

gslb_man_page(gslbd 8)
gslb_man_page(gslbctl 1)
gslb_man_page(gslb-ttl 1)

foreach(program gslbd gslbctl gslb-ttl)
  install(FILES bash/completion.bash RENAME ${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

# The unit names gslbd in full, and `cmake --install --prefix` may yet move it.
set(unit ${CMAKE_CURRENT_BINARY_DIR}/gslbd.service)
install(CODE "configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/systemd/gslbd.service.in]] [[${unit}]] @ONLY)")
install(FILES ${unit} systemd/gslbd.socket DESTINATION lib/systemd/system)
install(FILES gslbd.yaml countries.txt systemd/flood-filter.conf systemd/xdp.conf
  prometheus/alerts.yml grafana/gslbd.json DESTINATION share/gslbd)
install(DIRECTORY latency DESTINATION share/gslbd)

# The manual keeps its layout, so that its links work.
install(FILES ../README.md ../CONTRIBUTING.md TYPE DOC)
install(DIRECTORY ../docs ../examples TYPE DOC PATTERN state EXCLUDE)
install(FILES prometheus/alerts.yml DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging/prometheus)
install(FILES grafana/gslbd.json DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging/grafana)
install(DIRECTORY helm DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging)

configure_file(debian/control.in control @ONLY)
