find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(name IN ITEMS samples listings accounting setup)
  add_test(NAME slurmdbd.${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(slurmdbd.${name} PROPERTIES
    ENVIRONMENT ALLOT_PROGRAM=$<TARGET_FILE:allot> LABELS slurmdbd SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
set_property(TEST slurmdbd.accounting slurmdbd.setup APPEND PROPERTY LABELS lab)
