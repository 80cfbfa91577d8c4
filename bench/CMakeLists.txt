add_executable(bench_estimates estimates.cpp)
target_link_libraries(bench_estimates PRIVATE allot_formats allot_reports allot_simulator)
set_target_properties(bench_estimates PROPERTIES OUTPUT_NAME estimates)

add_executable(bench_durations durations.cpp)
target_link_libraries(bench_durations PRIVATE allot_planner_online allot_formats)
set_target_properties(bench_durations PROPERTIES OUTPUT_NAME durations)

find_package(nlohmann_json REQUIRED)
add_executable(bench_serving serving.cpp ../tests/e2e/connection.cpp ../tests/e2e/process.cpp)
add_dependencies(bench_serving allot)
target_compile_definitions(bench_serving PRIVATE ALLOT_PROGRAM="$<TARGET_FILE:allot>")
target_include_directories(bench_serving PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench_serving PRIVATE allot_formats allot_os allot_store nlohmann_json::nlohmann_json)
set_target_properties(bench_serving PROPERTIES OUTPUT_NAME serving)

add_executable(bench_crowded_server crowded_server.cpp)
add_dependencies(bench_crowded_server allot)
target_link_libraries(bench_crowded_server PRIVATE allot_client allot_server)
set_target_properties(bench_crowded_server PROPERTIES OUTPUT_NAME crowded_server)

add_executable(bench_scale scale.cpp)
target_link_libraries(bench_scale PRIVATE allot_engine)
set_target_properties(bench_scale PROPERTIES OUTPUT_NAME scale)
