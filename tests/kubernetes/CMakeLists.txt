# These run against a real etcd, API server and controller manager. Each entry starts a lab of its own, and is asleep
# most of the time.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(kubernetes_suite suite.cpp ../backends/backend_suite.cpp ../backends/listing_suite.cpp)
target_include_directories(kubernetes_suite PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(kubernetes_suite PRIVATE allot_backends GTest::gmock GTest::gtest_main)
target_compile_options(kubernetes_suite PRIVATE -O0)
set_target_properties(kubernetes_suite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(name IN ITEMS scheduling faults suite unsaved_work containers)
  add_test(NAME Kubernetes.${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(Kubernetes.${name} PROPERTIES LABELS "kubernetes;lab" TIMEOUT 900 SKIP_RETURN_CODE 77
    ENVIRONMENT "ALLOT_PROGRAM=$<TARGET_FILE:allot>;ALLOT_KUBERNETES_SUITE=$<TARGET_FILE:kubernetes_suite>")
endforeach()
