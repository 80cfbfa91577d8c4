# All that building and running allot needs, for people without root. docs/install.md has the commands.
name: allot
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - binutils
  - cmake >=3.22
  - ninja
  - pkg-config
  - nodejs >=18.19
  - cli11
  - coin-or-cbc
  - fmt
  - libabseil
  - libboost-devel >=1.81
  - libcurl >=7.85
  - libsqlite
  - nlohmann_json
  - openssl
  - simdjson
  - spdlog >=1.12  # Older builds have a copy of fmt inside, which clashes with the one above.
  - yaml-cpp
  - zlib
