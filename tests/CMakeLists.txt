find_package(GTest REQUIRED)
include(GoogleTest)

add_library(parka_test_support OBJECT)
parka_sources(parka_test_support tests/support)
target_include_directories(parka_test_support PUBLIC .)
target_link_libraries(parka_test_support PUBLIC parka GTest::gmock_main)

add_executable(parka_tests)
parka_sources(parka_tests tests/unit tests/engine tests/stream tests/cli)
target_link_libraries(parka_tests PRIVATE parka_test_support parka_stream parka_spark ${RDKAFKA})
add_dependencies(parka_tests parka_cli parka_example)

# Only this file is told the paths, so that the others compile the same in any checkout.
set_source_files_properties(support/paths.cc PROPERTIES
  COMPILE_DEFINITIONS "PARKA_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\""
  SKIP_PRECOMPILE_HEADERS ON
  SKIP_UNITY_BUILD_INCLUSION ON)

# A program of its own, since it replaces fsync().
add_executable(parka_simulation)
parka_sources(parka_simulation tests/simulation)
target_link_libraries(parka_simulation PRIVATE parka_test_support)

foreach(tests parka_tests parka_simulation)
  gtest_discover_tests(${tests} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endforeach()

# ./dev puts the environment that has pytest on the path.
if(PARKA_PYTHON)
  file(GLOB files CONFIGURE_DEPENDS python/test_*.py)
  foreach(file ${files})
    cmake_path(GET file STEM name)
    add_test(NAME Python.${name} COMMAND pytest --quiet -p no:cacheprovider ${file})
    set_tests_properties(Python.${name} PROPERTIES
      ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  endforeach()
endif()

# Other builds only lint the targets. This one compiles the parsers again, with sanitizers.
add_executable(parka_fuzz EXCLUDE_FROM_ALL)
parka_sources(parka_fuzz tests/fuzz)
if(PARKA_FUZZ)
  parka_sources(parka_fuzz src/base src/storage src/schema src/codec src/merge src/input)
  foreach(source sql/split table/data_file table/format table/merge_rule table/table_config
                 timeline/commit_metadata timeline/documents timeline/instant timeline/instant_time
                 timeline/service_plan timeline/undo_documents timeline/clean_documents
                 metadata/record_schema metadata/records write/source)
    target_sources(parka_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src/${source}.cc)
  endforeach()
  target_link_libraries(parka_fuzz PRIVATE ${PARKA_STORE_LIBRARIES} simdjson::simdjson Iconv::Iconv
                                           ${DEFLATE} ${ROARING} ${THRIFT} ${ZLIB} ${ZSTD})
  target_link_options(parka_fuzz PRIVATE -fsanitize=fuzzer)
endif()
