set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include_directories(${PROJECT_SOURCE_DIR})
# Without HAVE_STDBOOL_H, ldns's header redefines true and false as integers.
add_compile_definitions(HAVE_STDBOOL_H)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 raises these inside std::string and std::optional on correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(GSLB_WERROR)
  add_compile_options(-Werror)
endif()
if(GSLB_SANITIZE)
  add_compile_options(-fsanitize=${GSLB_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GSLB_SANITIZE})
endif()
