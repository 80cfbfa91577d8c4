# These run against real slurmctld and slurmds. Each entry starts a lab of its own, and is asleep most of the time.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(slurm_suite suite.cpp ../backends/backend_suite.cpp)
target_include_directories(slurm_suite PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(slurm_suite PRIVATE allot_backends GTest::gmock GTest::gtest_main)
target_compile_options(slurm_suite PRIVATE -O0)
set_target_properties(slurm_suite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(case IN ITEMS CommonSuite Sharing Scripts Submit Faults Steps OtherHook)
  add_test(NAME Slurm.${case} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/cluster_test.py -v ${case})
  set_tests_properties(Slurm.${case} PROPERTIES LABELS "slurm;lab" TIMEOUT 900 SKIP_RETURN_CODE 77
    ENVIRONMENT "ALLOT_PROGRAM=$<TARGET_FILE:allot>;ALLOT_SLURM_SUITE=$<TARGET_FILE:slurm_suite>")
endforeach()

add_test(NAME Slurm.UnsavedWork COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/unsaved_work_test.py -v)
set_tests_properties(Slurm.UnsavedWork PROPERTIES LABELS "slurm;lab" TIMEOUT 900 SKIP_RETURN_CODE 77
  ENVIRONMENT "ALLOT_PROGRAM=$<TARGET_FILE:allot>")

add_test(NAME Slurm.Script COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/script_test.py)
set_tests_properties(Slurm.Script PROPERTIES LABELS slurm)
