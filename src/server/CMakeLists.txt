find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)

allot_library(server USES
  allot_planner_online
  allot_backends
  allot_engine
  allot_formats
  allot_http_client
  allot_reports
  allot_services
  allot_store
  Boost::headers
  nlohmann_json::nlohmann_json
  spdlog::spdlog_header_only  # As a shared library it would slow the start of every command.
  Threads::Threads)
file(GLOB api_parts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/openapi/*.yaml)
allot_embed(server openapi.inc ${PROJECT_SOURCE_DIR}/docs/openapi.yaml ${api_parts})
# It changes with the docs.
set_source_files_properties(api/openapi.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(${PROJECT_SOURCE_DIR}/tests/server/released_test.cpp
  ${PROJECT_SOURCE_DIR}/tests/server/old_jobs_test.cpp
  ${PROJECT_SOURCE_DIR}/tests/server/dashboard/grafana_test.cpp
  PROPERTIES COMPILE_DEFINITIONS ALLOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(api/routes/server_routes.cpp api/routes/metrics_routes.cpp
  PROPERTIES COMPILE_DEFINITIONS ALLOT_VERSION="${PROJECT_VERSION}")

set(page_sources ${CMAKE_CURRENT_SOURCE_DIR}/dashboard)
set_source_files_properties(dashboard/embedded.cpp PROPERTIES
  COMPILE_DEFINITIONS "ALLOT_PAGE_SOURCES=\"${page_sources}\";ALLOT_PAGE_BUILT=\"${PROJECT_BINARY_DIR}/web\""
  OBJECT_DEPENDS "${page_sources}/index.html;${page_sources}/favicon.svg;${ALLOT_WEB_FILES}"
  SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(allot_server dashboard)
