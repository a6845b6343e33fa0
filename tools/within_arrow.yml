# Arrow's build contains these projects but lacks their licences, which packages take from here.
# Abseil and Google's cloud client are under the Apache License, with no notice of their own.
name: parka-within-arrow
channels:
  - conda-forge
dependencies:
  - azure-core-cpp
  - bzip2
  - libcrc32c
  - libcurl
  - libxml2
  - mimalloc
  - nlohmann_json
  - s2n
  - xsimd
