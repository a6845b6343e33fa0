cmake_minimum_required(VERSION 3.29)
project(Parka VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
# The same objects go into the program and into shared libraries.
add_compile_options(-fPIC -fno-semantic-interposition)

include(cmake/Arrow.cmake)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(Iconv REQUIRED)
find_package(indicators REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_library(PROMETHEUS prometheus-cpp-core REQUIRED)
find_library(LIBPQ pq REQUIRED)
find_library(RDKAFKA rdkafka REQUIRED)
find_library(SASL sasl2 REQUIRED)
find_library(THRIFT thrift REQUIRED)
find_library(EDITLINE edit REQUIRED)
find_library(DEFLATE deflate REQUIRED)
find_library(ROARING roaring REQUIRED)
find_library(ZLIB z REQUIRED)
find_library(ZSTD zstd REQUIRED)

set(PARKA_STORE_LIBRARIES CURL::libcurl OpenSSL::Crypto ${CMAKE_DL_LIBS})

# One precompiled header serves every target, so all of them must compile with the same flags.
add_library(parka_headers OBJECT src/base/precompiled.cc)
add_library(parka_settings INTERFACE)
target_include_directories(parka_settings INTERFACE include src)
target_compile_definitions(parka_settings INTERFACE PARKA_VERSION="${PROJECT_VERSION}")
target_link_libraries(parka_settings INTERFACE Arrow::arrow_shared Parquet::parquet_shared
                                               nlohmann_json::nlohmann_json)
target_link_libraries(parka_headers PRIVATE parka_settings)
target_precompile_headers(parka_headers PRIVATE
  <algorithm> <chrono> <expected> <filesystem> <format> <future> <map> <ranges> <set>
  <arrow/array.h> <arrow/buffer_builder.h> <arrow/record_batch.h> <arrow/type.h>)

# Most of a file's time goes in the same headers and templates, so a folder's files are compiled
# several at a time.
set(PARKA_FILES_PER_UNIT 8 CACHE STRING "How many files at most are compiled as one")

function(parka_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
    list(FILTER sources EXCLUDE REGEX "/precompiled.cc$")
    target_sources(${target} PRIVATE ${sources})
    list(LENGTH sources count)
    string(MAKE_C_IDENTIFIER ${folder} name)
    set(place 0)
    foreach(source ${sources})
      math(EXPR unit "${place} * ((${count} - 1) / ${PARKA_FILES_PER_UNIT} + 1) / ${count}")
      math(EXPR place "${place} + 1")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name}_${unit})
    endforeach()
  endforeach()
  target_link_libraries(${target} PRIVATE parka_settings)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM parka_headers)
  endif()
endfunction()

add_library(parka STATIC)
add_library(Parka::parka ALIAS parka)
parka_sources(parka src/base src/storage src/schema src/spill src/codec src/merge src/timeline
              src/table src/slice src/metadata src/scan src/index src/txn src/write src/services
              src/catalog src/api src/check src/input src/output src/sql)
target_include_directories(parka PUBLIC include)
target_link_libraries(parka PUBLIC Arrow::arrow_shared
                      PRIVATE ${PARKA_STORE_LIBRARIES} Iconv::Iconv simdjson::simdjson
                              ${DEFLATE} ${ROARING} ${THRIFT} ${ZLIB} ${ZSTD})

# See src/storage/identity.h. Whatever links the engine finds this library by its run path.
add_library(parka_identity MODULE src/identity/sdks.cc)
target_include_directories(parka_identity PRIVATE src)
set_target_properties(parka_identity PROPERTIES OUTPUT_NAME parka-identity)
foreach(name aws-cpp-sdk-core aws-crt-cpp azure-core azure-identity)
  find_library(LIBRARY_${name} ${name} REQUIRED)
  target_link_libraries(parka_identity PRIVATE ${LIBRARY_${name}})
endforeach()
add_dependencies(parka parka_identity)
target_link_options(parka INTERFACE LINKER:-rpath,$<TARGET_FILE_DIR:parka_identity>)

add_library(parka_stream STATIC)
add_library(Parka::stream ALIAS parka_stream)
parka_sources(parka_stream src/metrics src/kafka src/decode src/feed src/stream src/export)
target_link_libraries(parka_stream PUBLIC parka
                      PRIVATE ${LIBPQ} ${PROMETHEUS} ${RDKAFKA} ${SASL} OpenSSL::Crypto
                              simdjson::simdjson)

add_library(parka_spark STATIC)
parka_sources(parka_spark src/distribute src/spark)
target_link_libraries(parka_spark PUBLIC parka)

add_executable(parka_cli)
parka_sources(parka_cli src/web src/cli)
target_link_libraries(parka_cli PRIVATE parka_stream parka_spark
                                        CLI11::CLI11 indicators::indicators ${EDITLINE})
set_target_properties(parka_cli PROPERTIES OUTPUT_NAME parka)
include(cmake/Console.cmake)

add_executable(parka_example examples/trips.cc)
target_link_libraries(parka_example PRIVATE Parka::parka)

option(PARKA_PYTHON "Build the Python package" ${PROJECT_IS_TOP_LEVEL})
if(PARKA_PYTHON)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()

enable_testing()
add_subdirectory(tests)
