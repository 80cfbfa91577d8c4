find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(rehearse pretend_backend.cpp rehearse.cpp)
target_include_directories(rehearse PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(rehearse PRIVATE allot_cli)
target_compile_options(rehearse PRIVATE -O0)
set_target_properties(rehearse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME Page.parity COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/parity_test.py)
set_tests_properties(Page.parity PROPERTIES LABELS page TIMEOUT 300
  ENVIRONMENT "ALLOT_PROGRAM=$<TARGET_FILE:allot>;ALLOT_REHEARSE=$<TARGET_FILE:rehearse>")

add_test(NAME Page.browser
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/browser_test.sh --output ${CMAKE_CURRENT_BINARY_DIR}/results)
set_tests_properties(Page.browser PROPERTIES LABELS "page;lab" TIMEOUT 1500 SKIP_RETURN_CODE 77
  ENVIRONMENT "ALLOT_PROGRAM=$<TARGET_FILE:allot>;ALLOT_REHEARSE=$<TARGET_FILE:rehearse>")
