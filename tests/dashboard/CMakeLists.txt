find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(demo_server demo_backend.cpp demo_server.cpp)
target_include_directories(demo_server PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(demo_server PRIVATE allot_cli)
target_compile_options(demo_server PRIVATE -O0)
set_target_properties(demo_server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME Dashboard.parity COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/parity_test.py)
set_tests_properties(Dashboard.parity PROPERTIES LABELS dashboard TIMEOUT 300
  ENVIRONMENT "ALLOT_PROGRAM=$<TARGET_FILE:allot>;ALLOT_DEMO_SERVER=$<TARGET_FILE:demo_server>")

add_test(NAME Dashboard.browser
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/browser_test.sh --output ${CMAKE_CURRENT_BINARY_DIR}/results)
set_tests_properties(Dashboard.browser PROPERTIES LABELS "dashboard;lab" TIMEOUT 1500 SKIP_RETURN_CODE 77
  ENVIRONMENT "ALLOT_PROGRAM=$<TARGET_FILE:allot>;ALLOT_DEMO_SERVER=$<TARGET_FILE:demo_server>")
