# What `./dev package` starts from. The engine becomes one shared library, and the program and the
# Python module are linked again, from the objects that they have, to use it.
include(CMakePackageConfigHelpers)

get_directory_property(engine BUILDSYSTEM_TARGETS)
foreach(target ${engine})
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL STATIC_LIBRARY)
    list(REMOVE_ITEM engine ${target})
  endif()
endforeach()

function(parka_relink target name)
  foreach(original ${ARGN})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${original}>)
    get_target_property(libraries ${original} LINK_LIBRARIES)
    list(REMOVE_ITEM libraries ${engine})
    target_link_libraries(${target} PRIVATE ${libraries})
  endforeach()
  target_link_options(${target} PRIVATE LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LINKER_LANGUAGE CXX BUILD_WITH_INSTALL_RPATH ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/relinked
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/relinked)
endfunction()

add_library(parka_shared SHARED EXCLUDE_FROM_ALL)
parka_relink(parka_shared parka ${engine})
target_link_options(parka_shared PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
add_dependencies(parka_shared parka_identity)

add_executable(parka_shared_cli EXCLUDE_FROM_ALL)
target_link_libraries(parka_shared_cli PRIVATE parka_shared)
parka_relink(parka_shared_cli parka parka_cli)

install(TARGETS parka_shared LIBRARY DESTINATION lib COMPONENT program)
install(TARGETS parka_identity LIBRARY DESTINATION lib/parka COMPONENT program)
install(TARGETS parka_shared_cli RUNTIME DESTINATION bin COMPONENT program)
install(DIRECTORY deploy examples DESTINATION share/parka COMPONENT program OPTIONAL)
install(FILES build/spark/parka-spark.jar DESTINATION share/parka COMPONENT program)

add_custom_target(parka_install_development DEPENDS parka_shared_cli)
# Arrow's headers stay apart, so that they hide no other Arrow under the same prefix.
get_target_property(arrow_headers Arrow::arrow_shared INTERFACE_INCLUDE_DIRECTORIES)
install(DIRECTORY include/parka DESTINATION include COMPONENT development)
install(DIRECTORY ${arrow_headers}/arrow DESTINATION include/parka-arrow COMPONENT development
        REGEX "/arrow/(acero|dataset|engine|flight|testing)$" EXCLUDE)
write_basic_package_version_file(ParkaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/ParkaConfig.cmake ${PROJECT_BINARY_DIR}/ParkaConfigVersion.cmake
        DESTINATION lib/cmake/Parka COMPONENT development)
install(DIRECTORY docs DESTINATION share/doc/parka COMPONENT development)
install(FILES README.md LICENSE DESTINATION share/doc/parka COMPONENT development)

if(NOT TARGET parka_python)
  return()
endif()

add_library(parka_shared_python MODULE EXCLUDE_FROM_ALL)
target_link_libraries(parka_shared_python PRIVATE parka_shared)
parka_relink(parka_shared_python _native parka_python)
get_target_property(suffix parka_python SUFFIX)
set_target_properties(parka_shared_python PROPERTIES PREFIX "" SUFFIX ${suffix})

add_executable(parka_launcher EXCLUDE_FROM_ALL tools/packager/launcher.cc)
target_compile_definitions(parka_launcher PRIVATE PARKA_VERSION="${PROJECT_VERSION}")
target_link_options(parka_launcher PRIVATE -static-libstdc++ LINKER:--gc-sections)

# Here the prefix is the Python package's folder.
add_custom_target(parka_install_python DEPENDS parka_shared_cli parka_shared_python parka_launcher)
install(TARGETS parka_shared_python LIBRARY DESTINATION . COMPONENT python)
install(TARGETS parka_launcher RUNTIME DESTINATION bin COMPONENT python)
install(DIRECTORY python/parka/ DESTINATION . COMPONENT python PATTERN __pycache__ EXCLUDE)
