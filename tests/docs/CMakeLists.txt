find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME Docs.Tutorial COMMAND ${SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/tutorial_test.py)
add_test(NAME Docs.Links COMMAND ${SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/links_test.py)
set_tests_properties(Docs.Tutorial Docs.Links PROPERTIES
  LABELS docs TIMEOUT 600 ENVIRONMENT "ALLOT_PROGRAM=$<TARGET_FILE:allot>")
