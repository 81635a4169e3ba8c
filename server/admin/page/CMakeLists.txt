# The files go into the program as raw string literals.
set(files index.html page.css page.js alarms.js api.js change.js charts.js clusters.js controls.js
  countries.js drains.js explain.js latency.js markup.js panels.js patch.js revisions.js services.js
  session.js weights.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(name IN LISTS files)
  file(READ ${name} content)
  string(APPEND entries "    PageFile{\"/${name}\", R\"page(${content})page\"},\n")
endforeach()
configure_file(page.cpp.in page.cpp @ONLY)

add_library(gslb_status_page STATIC ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
target_link_libraries(gslb_status_page PUBLIC gslb_base)
