find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

allot_library(cli USES
  allot_client
  allot_formats
  allot_planner
  allot_reports
  allot_review
  allot_server
  allot_simulator
  allot_slurm_output
  CLI11::CLI11
  nlohmann_json::nlohmann_json)
set_source_files_properties(framework/parser.cpp framework/man_page.cpp
  PROPERTIES COMPILE_DEFINITIONS ALLOT_VERSION="${PROJECT_VERSION}")
allot_embed(cli policy_schema.inc ${PROJECT_SOURCE_DIR}/docs/policy.schema.json)
allot_embed(cli slurm_host_script.inc ${PROJECT_SOURCE_DIR}/packaging/slurm/setup/host.sh)
allot_embed(cli slurm_node_script.inc ${PROJECT_SOURCE_DIR}/packaging/slurm/setup/node.sh)
allot_embed(cli slurm_controller_script.inc ${PROJECT_SOURCE_DIR}/packaging/slurm/setup/controller.sh)
allot_embed(cli slurm_unit.inc ${PROJECT_SOURCE_DIR}/packaging/slurm/allot-slurm.service)

add_executable(allot main.cpp)
target_link_libraries(allot PRIVATE allot_cli)
set_target_properties(allot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Only these read the examples and the docs. A path in their flags keeps ccache from sharing them between clones.
set_source_files_properties(${PROJECT_SOURCE_DIR}/tests/cli/offline/check_test.cpp ${PROJECT_SOURCE_DIR}/tests/e2e/example_test.cpp
  ${PROJECT_SOURCE_DIR}/tests/cli/offline/plan_test.cpp PROPERTIES COMPILE_DEFINITIONS ALLOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# These tests run the program itself.
allot_tests(e2e USES allot_os nlohmann_json::nlohmann_json)
foreach(tests IN ITEMS backends_tests e2e_tests)
  if(TARGET ${tests})
    add_dependencies(${tests} allot)
    target_compile_definitions(${tests} PRIVATE ALLOT_PROGRAM="$<TARGET_FILE:allot>")
  endif()
endforeach()

# To compare what a server and a replay make of the same jobs.
if(TARGET cli_tests)
  target_sources(cli_tests PRIVATE
    ${PROJECT_SOURCE_DIR}/tests/server/api_document.cpp ${PROJECT_SOURCE_DIR}/tests/server/server_harness.cpp)
endif()
