find_package(yaml-cpp REQUIRED)
allot_prefer_archives(yaml-cpp)
if(NOT TARGET yaml-cpp::yaml-cpp)  # Before version 0.8.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

allot_library(formats USES allot_model allot_os allot_planner absl::strings yaml-cpp::yaml-cpp)

find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(allot_formats PRIVATE Boost::headers nlohmann_json::nlohmann_json PUBLIC ZLIB::ZLIB)
