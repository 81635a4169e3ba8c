gslb_library(gslb_net PUBLIC gslb_query)

target_sources(gslb_net PRIVATE xdp/frame.cpp)
if(GSLB_XDP)
  add_subdirectory(bpf)
  target_sources(gslb_net PRIVATE
    bpf/loader.cpp bpf/socket_loader.cpp xdp/filter.cpp xdp/port.cpp xdp/socket.cpp)
  target_link_libraries(gslb_net PRIVATE gslb_bpf_objects PkgConfig::xdp)
else()
  target_sources(gslb_net PRIVATE bpf/absent.cpp)
endif()
