# The distribution's Python is the one that has the distribution's PyYAML.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)

# A scenario starts the program twice, which sanitizers make slow. They get one file, and tests/properties for the rest.
if(ALLOT_SANITIZE)
  set(files ${CMAKE_CURRENT_SOURCE_DIR}/no-lost-work.yaml)
else()
  file(GLOB files CONFIGURE_DEPENDS *.yaml)
  add_test(NAME Scenarios.Runner COMMAND ${SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/runner/runner_test.py)
endif()

foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_test(NAME Scenarios.${name} COMMAND ${SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/runner/run.py ${file})
endforeach()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS scenarios TIMEOUT 300 ENVIRONMENT "ALLOT_PROGRAM=$<TARGET_FILE:allot>")
