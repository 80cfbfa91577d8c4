find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)

allot_library(backends USES
  allot_formats
  allot_gpus
  allot_http_client
  allot_slurm_output
  nlohmann_json::nlohmann_json)
target_link_libraries(allot_backends PRIVATE simdjson::simdjson)
allot_embed(backends job_submit.inc ${PROJECT_SOURCE_DIR}/packaging/slurm/job_submit.lua)
allot_embed(backends run.inc ${CMAKE_CURRENT_SOURCE_DIR}/slurm/run.sh)
