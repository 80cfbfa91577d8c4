find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(${PROJECT_SOURCE_DIR}/cmake/slurm_labs.cmake)

add_executable(slurm_suite suite.cpp ../backends/backend_suite.cpp)
target_include_directories(slurm_suite PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(slurm_suite PRIVATE allot_backends GTest::gmock GTest::gtest_main)
target_compile_options(slurm_suite PRIVATE -O0)
set_target_properties(slurm_suite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
list(REMOVE_ITEM files script_test.py)
foreach(file IN LISTS files)
  slurm_lab_test(24.11 ${file})
endforeach()

slurm_lab_test(22.05 cluster_test.py CommonSuite Sharing)
slurm_lab_test(22.05 signals_test.py Signals.test_a_signal_on_sbatchs_command_line_is_sent)

add_test(NAME Slurm.Script COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/script_test.py)
set_tests_properties(Slurm.Script PROPERTIES LABELS slurm)
