find_package(SQLite3 REQUIRED)
if(NOT TARGET SQLite3::SQLite3)  # An older CMake has only the name that newer ones deprecate.
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
find_package(nlohmann_json REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
allot_library(store USES allot_model fmt::fmt nlohmann_json::nlohmann_json SQLite3::SQLite3)
target_link_libraries(allot_store PRIVATE Boost::headers)

file(GLOB migrations CONFIGURE_DEPENDS migrations/*.sql)
allot_embed(store migrations.inc ${migrations})
