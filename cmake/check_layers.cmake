# cmake -DROOT=FOLDER -P check_layers.cmake
# Fails if a source includes a header of a folder that comes after its own, or of none of these.

set(layers
  base
  zones/wire zones zones/dnssec zones/file
  geo
  probes probes/health probes/feeds probes/client
  server/model server/steering server/query server/signing server/primary server/net server/insight
  server/store server/sources/aliases server/sources/secondary server/sources/kubernetes
  server/fleet server/notify server/latency server/admin server/sources/config
  server/sources/api server/guards server/admin/objects server/daemon)

# A folder that is not listed counts as part of its parent.
function(layer_of path out)
  set(position -1)
  while(position EQUAL -1 AND path MATCHES "/")
    cmake_path(GET path PARENT_PATH path)
    list(FIND layers ${path} position)
  endwhile()
  set(${out} ${position} PARENT_SCOPE)
endfunction()

foreach(top base zones geo probes server)
  file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/${top}/*.h ${ROOT}/${top}/*.cpp)
  foreach(source IN LISTS sources)
    layer_of(${source} own)
    file(STRINGS ${ROOT}/${source} includes REGEX "^#include \"")
    list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
    foreach(header IN LISTS includes)
      layer_of(${header} used)
      if(used EQUAL -1 OR used GREATER own)
        message(SEND_ERROR "${source} may not include ${header}: see docs/architecture.md")
      endif()
    endforeach()
  endforeach()
endforeach()
