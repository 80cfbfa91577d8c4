find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(${PROJECT_SOURCE_DIR}/cmake/slurm_labs.cmake)

foreach(name IN ITEMS samples cases listings)
  add_test(NAME slurmdbd.${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(slurmdbd.${name} PROPERTIES
    ENVIRONMENT ALLOT_PROGRAM=$<TARGET_FILE:allot> LABELS slurmdbd SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

foreach(release IN ITEMS 22.05 24.11)
  slurm_lab_test(${release} accounting_test.py)
endforeach()

foreach(class IN ITEMS Debian12 Debian13)
  add_test(NAME slurmdbd.setup.${class} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/setup_test.py ${class})
  set_tests_properties(slurmdbd.setup.${class} PROPERTIES
    ENVIRONMENT ALLOT_PROGRAM=$<TARGET_FILE:allot> LABELS "slurmdbd;lab" SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
