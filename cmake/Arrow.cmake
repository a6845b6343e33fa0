# The build that ./dev installs has no CMake package, so any Arrow is found by its files.
find_path(ARROW_HEADERS arrow/api.h REQUIRED)
file(STRINGS ${ARROW_HEADERS}/arrow/util/config.h is_supported REGEX "ARROW_VERSION_MAJOR 25$")
if(NOT is_supported)
  message(FATAL_ERROR "Parka needs Arrow 25, and ${ARROW_HEADERS} has another version")
endif()

foreach(project Arrow Parquet)
  string(TOLOWER ${project} name)
  if(NOT TARGET ${project}::${name}_shared)
    find_library(LIBRARY_${name} ${name} REQUIRED)
    add_library(${project}::${name}_shared SHARED IMPORTED)
    set_target_properties(${project}::${name}_shared PROPERTIES
      IMPORTED_LOCATION ${LIBRARY_${name}} INTERFACE_INCLUDE_DIRECTORIES ${ARROW_HEADERS})
  endif()
endforeach()
